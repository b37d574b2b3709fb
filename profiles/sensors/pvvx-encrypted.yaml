id: pvvx-encrypted
name: Thermometers with the pvvx firmware, encrypted
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (atc.py)
models: Thermometers with the pvvx firmware
notes: The firmware's plain formats and BTHome are decoded without a profile. This one needs the bind key, with --device-key.

match: {data: &packet {service: 181a, length: 11}}

readings:
  - name: pvvx_encrypted
    advertised: *packet
    header: {name: counter}
    # The nonce has the length, the type and the UUID that come before the data on the air.
    encrypted: {cipher: aes-ccm, nonce: [reversed_address, 0E 16 1A 18, byte 0], associated: "11", trailer: 4}
    fields:
      - {name: temperature, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, at: 2, type: u16le, scale: 0.01, max: 100, unit: "%"}
      - {name: battery, at: 4, max: 100, unit: "%"}

tests:
  - device:
      address: "A4:C1:38:8D:18:B2"
      key: b9ea895fac7eea6d30532432a516f3a3
      service_data: {181a: 11d603fbfa7b6dfb1e26fd}
    advertises: counter 17, temperature 23.45 °C, humidity 41.73 %, battery 61 %
