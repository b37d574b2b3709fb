package winrt

import (
	"encoding/binary"
	"time"

	"github.com/go-ole/go-ole"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// serve carries out one request. A failure is left in s.
func (p *peer) serve(s *scope, request native.Request) (answer native.Answer) {
	target := p.objects[request.Target]
	cache := uintptr(bluetoothCacheMode_Cached)
	if request.Uncached {
		cache = bluetoothCacheMode_Uncached
	}
	switch request.Operation {
	case native.Connect:
		s.fail(p.connect())
	case native.ListServices:
		p.dropTable()
		result := s.await(p.life, p.device, iBluetoothLEDevice3_GetGattServicesWithCacheModeAsync, cache)
		s.checkStatus(result, iGattDeviceServicesResult_get_Status, iGattDeviceServicesResult_get_ProtocolError)
		list := s.object(result, iGattDeviceServicesResult_get_Services)
		answer.Found = p.keep(s, list, iGattDeviceService_get_Uuid, iGattDeviceService_get_AttributeHandle)
		for _, service := range answer.Found {
			p.table.closing(p.objects[service.Object])
		}
		p.awaitLink(s)
	case native.ListCharacteristics:
		// Open the service as shared, so that the guardian can use it if this process hangs. The result is ignored,
		// because a refusal shows again in the status of the list.
		await[int32](p.life, s, target, iGattDeviceService3_OpenAsync, gattSharingMode_SharedReadAndWrite)
		result := s.await(p.life, target, iGattDeviceService3_GetCharacteristicsWithCacheModeAsync, cache)
		s.checkStatus(result, iGattCharacteristicsResult_get_Status, iGattCharacteristicsResult_get_ProtocolError)
		list := s.object(result, iGattCharacteristicsResult_get_Characteristics)
		answer.Found = p.keep(s, list, iGattCharacteristic_get_Uuid, iGattCharacteristic_get_AttributeHandle)
		for i, char := range answer.Found {
			bits := get[uint32](s, p.objects[char.Object], iGattCharacteristic_get_CharacteristicProperties)
			answer.Found[i].Properties = uint8(bits)
		}
	case native.ListDescriptors:
		result := s.await(p.life, target, iGattCharacteristic3_GetDescriptorsWithCacheModeAsync, cache)
		s.checkStatus(result, iGattDescriptorsResult_get_Status, iGattDescriptorsResult_get_ProtocolError)
		list := s.object(result, iGattDescriptorsResult_get_Descriptors)
		answer.Found = p.keep(s, list, iGattDescriptor_get_Uuid, iGattDescriptor_get_AttributeHandle)
	case native.Read:
		answer.Value = p.read(s, target, iGattCharacteristic_ReadValueWithCacheModeAsync)
	case native.ReadDescriptor:
		answer.Value = p.read(s, target, iGattDescriptor_ReadValueWithCacheModeAsync)
	case native.WriteRequest:
		p.write(s, target, iGattCharacteristic3_WriteValueWithResultAndOptionAsync,
			word(s.buffer(request.Value)), gattWriteOption_WriteWithResponse)
	case native.WriteCommand:
		p.write(s, target, iGattCharacteristic3_WriteValueWithResultAndOptionAsync,
			word(s.buffer(request.Value)), gattWriteOption_WriteWithoutResponse)
	case native.WriteDescriptor:
		p.write(s, target, iGattDescriptor2_WriteValueWithResultAsync, word(s.buffer(request.Value)))
	case native.Notify:
		p.configure(s, request.Target, gattClientCharacteristicConfigurationDescriptorValue_Notify)
	case native.Indicate:
		p.configure(s, request.Target, gattClientCharacteristicConfigurationDescriptorValue_Indicate)
	case native.Silence:
		p.configure(s, request.Target, gattClientCharacteristicConfigurationDescriptorValue_None)
	}
	return answer
}

func (s *scope) checkStatus(result object, status, protocolError method) {
	outcome := get[int32](s, result, status)
	var attCode byte
	if outcome == gattCommunicationStatus_ProtocolError {
		attCode = get[byte](s, s.object(result, protocolError), iReference_get_Value)
	}
	s.fail(statusError(outcome, attCode))
}

// keep returns the attributes in a list, and keeps a reference to each, because Windows sends no values to a
// characteristic that nothing refers to.
func (p *peer) keep(s *scope, list object, uuid, handle method) (found []native.Attribute) {
	for _, item := range s.items(list, iVectorView_get_Size, iVectorView_GetAt) {
		number := native.Object(lastObject.Add(1))
		p.objects[number] = p.table.share(item)
		found = append(found, native.Attribute{
			Object: number,
			UUID:   uuidOf(get[ole.GUID](s, item, uuid)),
			Handle: int(get[uint16](s, item, handle)),
		})
	}
	return found
}

func uuidOf(g ole.GUID) ble.UUID {
	var uuid ble.UUID
	binary.BigEndian.PutUint32(uuid[0:], g.Data1)
	binary.BigEndian.PutUint16(uuid[4:], g.Data2)
	binary.BigEndian.PutUint16(uuid[6:], g.Data3)
	copy(uuid[8:], g.Data4[:])
	return uuid
}

func (p *peer) read(s *scope, target object, m method) []byte {
	result := s.await(p.life, target, m, bluetoothCacheMode_Uncached)
	s.checkStatus(result, iGattReadResult_get_Status, iGattReadResult2_get_ProtocolError)
	return s.bytes(result, iGattReadResult_get_Value)
}

func (p *peer) write(s *scope, target object, m method, args ...uintptr) {
	s.checkStatus(s.await(p.life, target, m, args...), iGattWriteResult_get_Status, iGattWriteResult_get_ProtocolError)
}

// configure turns a characteristic's notifications on or off. Its event handler stays until the table is dropped, which
// does no harm, since native ignores values that have no listener.
func (p *peer) configure(s *scope, target native.Object, value uintptr) {
	if p.subscriptions[target] == nil {
		subscription := &scope{}
		onValue := func(s *scope, _, change object) {
			at := timeOf(get[int64](s, change, iGattValueChangedEventArgs_get_Timestamp))
			value := s.bytes(change, iGattValueChangedEventArgs_get_CharacteristicValue)
			p.events.Value(target, at, native.Answer{Value: value, Err: s.err})
		}
		subscription.on(p.objects[target],
			iGattCharacteristic_add_ValueChanged, iGattCharacteristic_remove_ValueChanged, onValue)
		s.fail(subscription.err)
		if s.err != nil {
			subscription.close()
			return
		}
		p.subscriptions[target] = subscription
	}
	p.write(s, p.objects[target],
		iGattCharacteristic3_WriteClientCharacteristicConfigurationDescriptorWithResultAsync, value)
}

// timeOf converts a WinRT DateTime, which counts units of 100 ns since 1601.
func timeOf(ticks int64) time.Time {
	const unixEpoch = 116_444_736_000_000_000
	return time.Unix(0, (ticks-unixEpoch)*100)
}
