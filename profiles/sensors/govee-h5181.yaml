id: govee-h5181
name: Govee H5181 and similar meat thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: [Govee H5181, Govee H5182, Govee H5183, Govee H5184, Govee H5185, Govee H5198]
notes: A model with four probes sends two at a time. Alarm settings are not read.

match: [{service: "8151"}, {service: "8251"}, {service: "8351"}, {service: "8451"}, {service: "8551"}, {service: "9851"}]

# The company id differs from unit to unit. The second length of each pair has an iBeacon packet run on.
readings:
  - name: govee_h5181
    advertised: [{any_company: true, length: 16}, {any_company: true, length: 41}]
    fields:
      - &probe {name: temperature_probe_1, at: 10, type: s16be, available: raw >= 0, scale: 0.01, unit: °C}
  - name: govee_h5182
    advertised: [{any_company: true, length: 19}, {any_company: true, length: 44}]
    fields:
      - &pair {name: pair, at: 8, mask: 0x3f, hidden: true}
      - {<<: *probe, when: pair == 1}
      - {<<: *probe, when: pair == 1, name: temperature_probe_2, at: 15}
      - {<<: *probe, when: pair == 2, name: temperature_probe_3}
      - {<<: *probe, when: pair == 2, name: temperature_probe_4, at: 15}
  - name: govee_h5185
    advertised: [{any_company: true, length: 22}, {any_company: true, length: 47}]
    fields:
      - *pair
      - {<<: *probe, when: pair == 1}
      - {<<: *probe, when: pair == 1, name: temperature_probe_2, at: 16}
      - {<<: *probe, when: pair == 2, name: temperature_probe_3}
      - {<<: *probe, when: pair == 2, name: temperature_probe_4, at: 16}

tests:
  - device: {service_uuids: "8351", manufacturer_data: {0xa15d: b401000101e400800a2813240000}}
    advertises: 26 °C
  - device: {service_uuids: "8151", manufacturer_data: {0xea42: ba01000101640006ffff1ce80000}}
    advertises: not available
  - device: {service_uuids: "8251", manufacturer_data: {0x5530: 4401000101e4018608341cdc8609602249}}
    advertises: temperature_probe_1 21 °C, temperature_probe_2 24 °C
  - device: {service_uuids: "8451", manufacturer_data: {0x1b36: 2001000101e402860bb8ffff860b54ffff}}
    advertises: temperature_probe_3 30 °C, temperature_probe_4 29 °C
  - device: {service_uuids: "8551", manufacturer_data: {0x4932: 0a01000101e4c19609c41bbcffff0a282474ffff}}
    advertises: temperature_probe_1 25 °C, temperature_probe_2 26 °C
  - device: {service_uuids: "9851", manufacturer_data: {0x3022: 6c01000101a4c20f0e10ffffffff08fcffffffff}}
    advertises: temperature_probe_3 36 °C, temperature_probe_4 23 °C
