id: tilt
name: Tilt hydrometer
confidence: high
sources:
  - https://github.com/apt-itude/tilt-ble at a422e65
  - https://github.com/custom-components/ble_monitor at 5690220 (tilt.py)
  - https://github.com/thorrak/tiltbridge (the packet with the firmware's version)
models: [Tilt, Tilt Pro]

# It is an iBeacon, with the colour in its UUID, degrees Fahrenheit as its major number, and the gravity as its minor.
match:
  data: &packet
    company: 0x004c
    prefix: 0215 A495BB00 C5B14B44B5121370F02D74DE
    mask: FFFF FFFFFF0F FFFFFFFFFFFFFFFFFFFFFFFF
    length: 23

readings:
  - name: tilt
    advertised: *packet
    # Now and then it sends 999 degrees, with its firmware's version in place of the gravity.
    when: degrees != 999 or divisor == 10
    fields:
      - {name: degrees, at: 18, type: s16be, hidden: true}
      # The Pro sends one more digit of each.
      - {name: divisor, at: 20, type: u16be, value: "raw >= 5000 ? 10 : 1", hidden: true}
      - {name: specific_gravity, at: 20, type: u16be, value: raw / divisor / 1000}
      - {name: temperature, value: (degrees / divisor - 32) / 1.8, decimals: 2, unit: °C}
      - {name: colour, at: 5, mask: 0xf0, names: {1: red, 2: green, 3: black, 4: purple, 5: orange, 6: blue, 7: yellow, 8: pink}}

tests:
  - device: {manufacturer_data: {0x004c: 0215a495bb10c5b14b44b5121370f02d74de004403f8c5}}
    advertises: specific_gravity 1.016, temperature 20 °C, colour red
  - device: {manufacturer_data: {0x004c: 0215a495bb20c5b14b44b5121370f02d74de0040041c50}}
    advertises: specific_gravity 1.052, temperature 17.78 °C, colour green
  # The first packet, changed to 999 degrees.
  - device: {manufacturer_data: {0x004c: 0215a495bb10c5b14b44b5121370f02d74de03e703f8c5}}
    advertises: nothing
