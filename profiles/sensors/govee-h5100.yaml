id: govee-h5100
name: Govee H5100 and similar thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models:
  [Govee H5100, Govee H5101, Govee H5102, Govee H5103, Govee H5104, Govee H5105, Govee H5108, Govee H5110, Govee H5174,
   Govee H5177]
notes: Newer H5179 units, which are named GV5179, use this layout too.
left_out:
  - models: [Govee H5121, Govee H5122, Govee H5123, Govee H5124, Govee H5125, Govee H5126, Govee H5130]
    why: Each packet has a key of its own, made from its time, which a reading cannot describe.

# Other makers use company id 1 too, and so does the H5106 with another layout, so only the name tells.
match:
  name: ["GVH510[0-58]*", GV5108*, GVH5110*, GVH5174*, GVH5177*, GV5179*]

readings:
  - name: govee_h5100
    advertised: {company: 0x0001, prefix: 01 01}
    when: length in [6, 8, 31, 33]
    fields:
      - {name: fault, at: 5, mask: 0x80, hidden: true}
      - {name: negative, at: 2, mask: 0x80, hidden: true}
      # The last three decimal digits are the humidity, and the rest are the temperature.
      - {name: digits, at: 2, type: u24be, mask: 0x7fffff, available: fault == 0, hidden: true}
      - {name: temperature, value: "floor(digits / 1000) * (negative == 1 ? -1 : 1)", scale: 0.1, min: -40, max: 100, unit: °C}
      - {name: humidity, available: temperature <= 100, value: digits % 1000, scale: 0.1, unit: "%"}
      - {name: battery, at: 5, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {name: GVH5102_CB9B, manufacturer_data: {0x0001: 010103cb0164}}
    advertises: temperature 24.8 °C, humidity 57.7 %, battery 100 %
  - device: {name: GVH5110_4A33, manufacturer_data: {0x0001: 010182f7fd64}}
    advertises: temperature -19.4 °C, humidity 55.7 %, battery 100 %
  - device: {name: GV51085242, manufacturer_data: {0x0001: 010103c730e40000}}
    advertises: temperature not available, humidity not available, battery 100 %
  - device: {name: GVH5177_2EC8, manufacturer_data: {0x0001: 0101033626644c000215494e54454c4c495f524f434b535f48575177f2ffc2}}
    advertises: temperature 21 °C, humidity 47 %, battery 100 %
  - device: {name: GVH5102_CB9B, manufacturer_data: {0x0001: 010103cb}}
    advertises: nothing
