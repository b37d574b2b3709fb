id: satisfyer
name: Satisfyer
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol satisfyer, at 8ecb259)
notes: Models with Heat, Hot or Air Pump in their name are left out, since a slot of their frame may not be a motor. So are unknown models.

match:
  - name: SF *
  - data: {company: 0x005d, prefix: "000027", length: 4}
  - data: {company: 0x005d, prefix: "000028", length: 4}
endpoints:
  control: {service: 51361500-c5e7-47c7-8a6e-47ebc99d80e8, characteristic: 51361502-c5e7-47c7-8a6e-47ebc99d80e8}
  session: {service: 51361500-c5e7-47c7-8a6e-47ebc99d80e8, characteristic: 51361501-c5e7-47c7-8a6e-47ebc99d80e8, response: true}
  model: {service: 180a, characteristic: 2a24}
product: {advertised: {company: 0x005d, length: 4}, from: model, type: u32be}
keepalive: 3s
startup: {to: session, hex: "01"}

variants:
  - models: Models with one motor
    when: >-
      product_id in [10032, 10072, 10073, 10074, 10075, 10076, 10077, 10078, 10090, 10091, 10092, 10093, 10105,
      10108, 10110, 10112, 10119, 10120, 10121, 10122, 10123, 10124, 10125, 10126, 10127, 10128, 10129, 10130,
      10131, 10132, 10133, 10134, 10135, 10136, 10141, 10146, 10147, 10148, 10149, 10150, 10151, 10154, 10155,
      10156, 10157, 10158, 10167, 10168, 10175, 10176, 10182, 10183, 10184, 10185, 10192, 10193, 10194, 10199,
      10200, 10201, 10202, 10205, 10206, 10207, 10208]
    outputs: &primary {name: primary, class: body, steps: 100, send: "{primary}*4"}
    stop: 00*4
  - models: Models with two motors
    when: >-
      product_id in [10013, 10014, 10015, 10024, 10025, 10027, 10028, 10030, 10031, 10046, 10047, 10048, 10049,
      10050, 10051, 10052, 10053, 10054, 10055, 10062, 10063, 10064, 10079, 10080, 10081, 10082, 10100, 10101,
      10102, 10103, 10104, 10109, 10111, 10140, 10142, 10143, 10144, 10145, 10160, 10161, 10162, 10163, 10164,
      10165, 10166, 10169, 10170, 10171, 10172, 10173, 10174, 10177, 10178, 10179, 10180, 10181, 10186, 10187,
      10190, 10191, 10196, 10197, 10198, 10203, 10204, 10241, 10242, 10307, 10308, 10309]
    outputs:
      - {<<: *primary, send: "{primary}*4 {secondary}*4"}
      - &secondary {name: secondary, class: body, steps: 100, shares: primary}
    stop: 00*8
  - models: Double Flex
    when: product_id in [10065, 10066, 10067, 10068]
    outputs:
      - {<<: *primary, send: "{primary}*4 {secondary}*4 {tertiary}*4"}
      - *secondary
      - {<<: *secondary, name: tertiary}
    stop: 00*12

tests:
  - device: {name: SF Little Secret, values: {model: 00 00 27 58}}
    expect: {percent: 20, sends: 14 14 14 14}
  - device: {name: SF Curvy 1+, manufacturer_data: {0x005d: 00 00 27 2B}, values: {model: 00 00 27 2B}}
    expect: {percent: 20, secondary: 100, sends: 14141414 64646464}
  - device: {name: SF Double Flex, values: {model: 00 00 27 51}}
    expect: {output: tertiary, percent: 50, sends: 00000000 00000000 32323232}
