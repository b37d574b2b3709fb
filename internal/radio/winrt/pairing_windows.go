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

// pairingOf returns a device's pairing state. It asks Windows for a new DeviceInformation, because the device's own is
// not kept up to date.
func (s *scope) pairingOf(ctx context.Context, device object) object {
	id := s.hstring(device, iBluetoothLEDevice_get_DeviceId)
	information := s.awaitStatic(ctx, deviceInformationClass, iDeviceInformationStatics_CreateFromIdAsync, uintptr(id))
	return s.object(information, iDeviceInformation2_get_Pairing)
}

// Pair implements native.Bonder. It offers every pairing method, so that Windows does not fall back to a weaker one.
func (System) Pair(ctx context.Context, id string, answer func(native.Question, string) (string, bool)) error {
	const everyKind = devicePairingKinds_ConfirmOnly | devicePairingKinds_ProvidePin |
		devicePairingKinds_DisplayPin | devicePairingKinds_ConfirmPinMatch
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
	onRequest := func(_ *scope, _, request object) {
		// The answer may wait for a person, so it has a goroutine and a scope that outlast this event.
		s := &scope{}
		deferral := s.object(s.share(request), iDevicePairingRequestedEventArgs_GetDeferral)
		s.later(deferral, iDeferral_Complete)
		go s.answerRequest(request, answer)
	}
	s.on(custom, iDeviceInformationCustomPairing_add_PairingRequested,
		iDeviceInformationCustomPairing_remove_PairingRequested, onRequest)
	// Name the protection level, because by default Windows can make a bond with no encryption.
	levels := []uintptr{
		devicePairingProtectionLevel_EncryptionAndAuthentication,
		devicePairingProtectionLevel_Encryption,
	}
	var status int32
	for _, level := range levels {
		result := s.await(ctx, custom, iDeviceInformationCustomPairing_PairWithProtectionLevelAsync, everyKind, level)
		status = get[int32](&s, result, iDevicePairingResult_get_Status)
		if status != devicePairingResultStatus_ProtectionLevelCouldNotBeMet {
			break
		}
	}
	s.fail(pairingError(status))
	return s.err
}

// answerRequest answers one pairing request, and closes the scope. There is no call for refusing: a request that has
// not been accepted by then is refused.
func (s *scope) answerRequest(request object, answer func(native.Question, string) (string, bool)) {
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
	result := s.await(ctx, pairing, iDeviceInformationPairing2_UnpairAsync)
	status := get[int32](&s, result, iDeviceUnpairingResult_get_Status)
	if status != deviceUnpairingResultStatus_Unpaired && status != deviceUnpairingResultStatus_AlreadyUnpaired {
		s.fail(ble.Errorf(ble.PermissionDenied, "Windows did not unpair the device, with the status %d", status).
			WithHint("Remove it under Settings > Bluetooth & devices."))
	}
	return status == deviceUnpairingResultStatus_Unpaired && s.err == nil, s.err
}
