package winrt

import (
	"context"
	"encoding/binary"
	"net"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// System is the native.System of Windows. It uses the Bluetooth classes of the Windows Runtime.
type System struct{}

var _ native.Bonder = System{}

// Traits implements native.System.
func (System) Traits() native.Traits {
	return native.Traits{Name: "winrt", ValuesOvertake: true, LinksWhileListing: true}
}

func idOf(address uint64) string {
	return strings.ToUpper(net.HardwareAddr(binary.BigEndian.AppendUint64(nil, address)[2:]).String())
}

// Adapter implements native.System.
func (System) Adapter(ctx context.Context) (ble.Adapter, error) {
	var s scope
	defer s.close()
	adapter := s.awaitStatic(ctx, bluetoothAdapterClass, iBluetoothAdapterStatics_GetDefaultAsync)
	if adapter == nil || !get[bool](&s, adapter, iBluetoothAdapter_get_IsCentralRoleSupported) {
		s.fail(noAdapter())
	}
	address := get[uint64](&s, adapter, iBluetoothAdapter_get_BluetoothAddress)
	described := ble.Adapter{Name: "Bluetooth", Address: idOf(address)}
	// A failure to get the radio's state is ignored. A program that runs under emulation may be given no Radio object,
	// and can still use Bluetooth.
	optional := scope{err: s.err}
	defer optional.close()
	radio := optional.await(ctx, adapter, iBluetoothAdapter_GetRadioAsync)
	switch get[int32](&optional, radio, iRadio_get_State) {
	case radioState_Off:
		s.fail(radioError(bluetoothError_RadioNotAvailable))
	case radioState_Disabled:
		s.fail(radioError(bluetoothError_DisabledByPolicy))
	}
	return described, s.err
}

// Listen implements native.System.
func (System) Listen(heard func(native.Packet), failed func(error)) (stop func(), err error) {
	s := &scope{}
	watcher := s.activate(bluetoothLEAdvertisementWatcherClass)
	s.call(watcher, iBluetoothLEAdvertisementWatcher_put_ScanningMode, bluetoothLEScanningMode_Active)
	// This call has its own scope so that it may fail: it needs Windows 10 version 2004.
	new(scope).call(watcher, iBluetoothLEAdvertisementWatcher2_put_AllowExtendedAdvertisements, 1)
	onReceived := func(s *scope, _, received object) {
		if packet := packetOf(s, received); s.err == nil {
			heard(packet)
		}
	}
	onStopped := func(s *scope, _, stopped object) {
		code := get[int32](s, stopped, iBluetoothLEAdvertisementWatcherStoppedEventArgs_get_Error)
		if code != bluetoothError_Success {
			failed(radioError(code))
		}
	}
	s.on(watcher, iBluetoothLEAdvertisementWatcher_add_Received, iBluetoothLEAdvertisementWatcher_remove_Received,
		onReceived)
	s.on(watcher, iBluetoothLEAdvertisementWatcher_add_Stopped, iBluetoothLEAdvertisementWatcher_remove_Stopped,
		onStopped)
	s.call(watcher, iBluetoothLEAdvertisementWatcher_Start)
	if s.err != nil {
		s.close()
		return nil, s.err
	}
	s.later(watcher, iBluetoothLEAdvertisementWatcher_Stop)
	return s.close, nil
}

func packetOf(s *scope, received object) (p native.Packet) {
	p.ID = idOf(get[uint64](s, received, iBluetoothLEAdvertisementReceivedEventArgs_get_BluetoothAddress))
	p.RSSI = new(int(get[int16](s, received, iBluetoothLEAdvertisementReceivedEventArgs_get_RawSignalStrengthInDBm)))
	advertisement := s.object(received, iBluetoothLEAdvertisementReceivedEventArgs_get_Advertisement)
	sections := s.object(advertisement, iBluetoothLEAdvertisement_get_DataSections)
	for _, section := range s.items(sections, iVector_get_Size, iVector_GetAt) {
		p.Sections = append(p.Sections, native.Section{
			Type: get[byte](s, section, iBluetoothLEAdvertisementDataSection_get_DataType),
			Data: s.bytes(section, iBluetoothLEAdvertisementDataSection_get_Data),
		})
	}
	return p
}

// Known implements native.System.
func (System) Known(ctx context.Context) (known []native.Packet, err error) {
	var s scope
	defer s.close()
	list := func(selecting method, by uintptr, state ble.Advertisement) {
		selector := s.hstring(s.statics(bluetoothLEDeviceClass, selecting), selecting, by)
		found := s.awaitStatic(ctx, deviceInformationClass,
			iDeviceInformationStatics_FindAllAsyncAqsFilter, uintptr(selector))
		for _, information := range s.items(found, iVectorView_get_Size, iVectorView_GetAt) {
			var one scope // a device that cannot be opened is left out
			id := one.hstring(information, iDeviceInformation_get_Id)
			device := one.awaitStatic(ctx, bluetoothLEDeviceClass, iBluetoothLEDeviceStatics_FromIdAsync, uintptr(id))
			one.closing(device)
			state.ID = idOf(get[uint64](&one, device, iBluetoothLEDevice_get_BluetoothAddress))
			state.SystemName = one.hstring(device, iBluetoothLEDevice_get_Name).String()
			one.close()
			if one.err == nil {
				known = append(known, native.Packet{Advertisement: state})
			}
		}
	}
	list(iBluetoothLEDeviceStatics2_GetDeviceSelectorFromConnectionStatus, bluetoothConnectionStatus_Connected,
		ble.Advertisement{Connected: true})
	list(iBluetoothLEDeviceStatics2_GetDeviceSelectorFromPairingState, 1, ble.Advertisement{Paired: true})
	return known, s.err
}

// device opens the device with this id. It returns nil, with no error, if Windows has neither heard the device lately
// nor paired with it.
func (s *scope) device(ctx context.Context, id string) object {
	address, ok := ble.Address(id)
	if !ok {
		return nil
	}
	number := binary.BigEndian.Uint64(append([]byte{0, 0}, address...))
	device := s.awaitStatic(ctx, bluetoothLEDeviceClass,
		iBluetoothLEDeviceStatics_FromBluetoothAddressAsync, uintptr(number))
	return s.closing(device)
}
