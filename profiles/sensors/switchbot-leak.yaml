id: switchbot-leak
name: SwitchBot Water Leak Detector
confidence: medium
sources: https://github.com/sblibs/pySwitchbot at 4a4cfd5
models: SwitchBot Water Leak Detector

match: {data: {service: fd3d, prefix: "06", mask: 5F}}

readings:
  - name: switchbot_leak
    advertised: {company: 0x0969}
    when: length >= 9
    fields:
      - {name: wet, at: 8, mask: 0x01, boolean: true}
      - {name: tamper, at: 8, mask: 0x02, boolean: true}
      - {name: battery, at: 7, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x0969: c43430374c7a184e98675e94513c0500000000}, service_data: {fd3d: 26004e}}
    advertises: wet false, tamper false, battery 78 %
