id: xiaomi-scale
name: Xiaomi Mi scales
confidence: high
sources: https://github.com/custom-components/ble_monitor at 5690220 (miscale.py)
models: [Xiaomi Mi Smart Scale, Xiaomi Mi Body Composition Scale]
notes:
  - Weights are in kilograms, whichever unit the scale shows.
  - The weight is given once it has settled, and while the person is still on the scale.

match:
  - data: &weight {service: 181d, length: 10}
  - data: &composition {service: 181b, length: 13}

readings:
  - name: mi_scale
    advertised: *weight
    fields:
      - {name: pounds, mask: 0x01, hidden: true}
      - {name: settled, mask: 0x20, hidden: true}
      - {name: removed, mask: 0x80, hidden: true}
      # A step is a hundredth of a pound or of a jin, and a jin is half a kilogram.
      - &kilograms {name: kilograms, at: 1, type: u16le, value: "raw * (pounds == 1 ? 0.0045359237 : 0.005)", decimals: 3, hidden: true}
      - &weight_field {name: weight, when: settled == 1 and removed == 0, value: kilograms, unit: kg}
      - &unsettled {name: unsettled_weight, when: settled == 0 and removed == 0, value: kilograms, unit: kg}
      - &occupancy {name: occupancy, value: removed == 0, boolean: true}
  - name: mi_body_scale
    advertised: *composition
    when: unit in [2, 3] or jin == 1
    fields:
      - {name: unit, hidden: true}
      - {name: jin, at: 1, mask: 0x40, hidden: true}
      - {name: pounds, value: unit == 3 and jin == 0, hidden: true}
      - {name: has_impedance, at: 1, mask: 0x02, hidden: true}
      - {name: settled, at: 1, mask: 0x20, hidden: true}
      - {name: removed, at: 1, mask: 0x80, hidden: true}
      - {<<: *kilograms, at: 11}
      - *weight_field
      - *unsettled
      - {name: impedance, when: has_impedance == 1 and removed == 0, at: 9, type: u16le, max: 60000, unit: Ω}
      - *occupancy

tests:
  - device: {service_data: {181d: 229e43e507040b101301}}
    advertises: weight 86.55 kg, occupancy true
  - device: {service_data: {181d: a22044b20701010a1a15}}
    advertises: "false"
  - device: {service_data: {181b: 0204b207010112101a0000a852}}
    advertises: unsettled_weight 105.8 kg, occupancy true
  - device: {service_data: {181b: 0226b20705040f0201ac018642}}
    advertises: weight 85.15 kg, impedance 428 Ω, occupancy true
