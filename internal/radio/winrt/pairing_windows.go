package winrt

import (
	"context"

	"github.com/go-ole/go-ole"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

var questions = map[uint32]native.Question{
	devicePairingKinds_ConfirmOnly: native.Consent, devicePairingKinds_ProvidePin: native.EnterPasskey,
	devicePairingKinds_DisplayPin: native.ShowPasskey, devicePairingKinds_ConfirmPinMatch: native.ComparePasskey,
}

// pairingOf asks afresh, since a device's own DeviceInformation is not kept up to date.
func (s *scope) pairingOf(ctx context.Context, device object) object {
	information := s.awaitStatic(ctx, deviceInformationClass, iDeviceInformationStatics_CreateFromIdAsync, uintptr(s.hstring(device, iBluetoothLEDevice_get_DeviceId)))
	return s.object(information, iDeviceInformation2_get_Pairing)
}

// Pair implements native.Bonder. It offers every method, so that none gives way to a weaker one.
func (System) Pair(ctx context.Context, id string, answer func(native.Question, string) (string, bool)) error {
	const everyKind = devicePairingKinds_ConfirmOnly | devicePairingKinds_ProvidePin | devicePairingKinds_DisplayPin | devicePairingKinds_ConfirmPinMatch
	var s scope
	defer s.close()
	device := s.device(ctx, id)
	if device == nil {
		s.fail(native.NotSeen(id))
	}
	pairing := s.pairingOf(ctx, device)
	if get[bool](&s, pairing, iDeviceInformationPairing_get_IsPaired) {
		return nil
	}
	custom := s.object(pairing, iDeviceInformationPairing2_get_Custom)
	s.on(custom, iDeviceInformationCustomPairing_add_PairingRequested, iDeviceInformationCustomPairing_remove_PairingRequested, func(_ *scope, _, request object) {
		s := &scope{}
		s.later(s.object(s.share(request), iDevicePairingRequestedEventArgs_GetDeferral), iDeferral_Complete)
		go s.settle(request, answer)
	})
	var status int32
	// Left to its default, Windows can make a bond with no encryption.
	for _, level := range []uintptr{devicePairingProtectionLevel_EncryptionAndAuthentication, devicePairingProtectionLevel_Encryption} {
		result := s.await(ctx, custom, iDeviceInformationCustomPairing_PairWithProtectionLevelAsync, everyKind, level)
		if status = get[int32](&s, result, iDevicePairingResult_get_Status); status != devicePairingResultStatus_ProtectionLevelCouldNotBeMet {
			break
		}
	}
	s.fail(pairingError(status))
	return s.err
}

// settle refuses by not accepting.
func (s *scope) settle(request object, answer func(native.Question, string) (string, bool)) {
	defer s.close()
	question, known := questions[get[uint32](s, request, iDevicePairingRequestedEventArgs_get_PairingKind)]
	shown := ""
	if question == native.ShowPasskey || question == native.ComparePasskey {
		shown = s.hstring(request, iDevicePairingRequestedEventArgs_get_Pin).String()
	}
	if !known || s.err != nil {
		return
	}
	if pin, accepted := answer(question, shown); accepted && question == native.EnterPasskey {
		text, err := ole.NewHString(pin)
		s.fail(err)
		s.call(request, iDevicePairingRequestedEventArgs_AcceptWithPin, uintptr(s.ownString(text)))
	} else if accepted {
		s.call(request, iDevicePairingRequestedEventArgs_Accept)
	}
}

// Unpair implements native.Bonder.
func (System) Unpair(ctx context.Context, id string) (wasPaired bool, err error) {
	var s scope
	defer s.close()
	device := s.device(ctx, id)
	if device == nil {
		return false, s.err
	}
	pairing := s.pairingOf(ctx, device)
	if !get[bool](&s, pairing, iDeviceInformationPairing_get_IsPaired) {
		return false, s.err
	}
	status := get[int32](&s, s.await(ctx, pairing, iDeviceInformationPairing2_UnpairAsync), iDeviceUnpairingResult_get_Status)
	if status != deviceUnpairingResultStatus_Unpaired && status != deviceUnpairingResultStatus_AlreadyUnpaired {
		s.fail(ble.Errorf(ble.PermissionDenied, "Windows did not unpair the device, with the status %d", status).WithHint("Remove it under Settings > Bluetooth & devices."))
	}
	return status == deviceUnpairingResultStatus_Unpaired && s.err == nil, s.err
}
