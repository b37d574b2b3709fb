id: satisfyer
name: Satisfyer
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol satisfyer, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/satisfyer)
  - https://github.com/buttplugio/buttplug/commit/ba94a81f (every slot of the frame is a motor)
  - https://github.com/buttplugio/buttplug/commit/0c2159ae (repeating every 3 s is too slow)
notes:
  - No source says how to control the heater or the air pump that some models have. A stop turns off only the motors.
  - A model whose number is not listed here is locked, and not driven.

match:
  - {name: SF *, endpoint: control}
  - data: {company: 0x005d, prefix: "000027", length: 4}
  - data: {company: 0x005d, prefix: "000028", length: 4}
endpoints:
  control: {service: 51361500-c5e7-47c7-8a6e-47ebc99d80e8, characteristic: 51361502-c5e7-47c7-8a6e-47ebc99d80e8}
  session: {service: 51361500-c5e7-47c7-8a6e-47ebc99d80e8, characteristic: 51361501-c5e7-47c7-8a6e-47ebc99d80e8, response: true}
  model: {service: 180a, characteristic: 2a24}
product: {advertised: {company: 0x005d, length: 4}, from: model, type: u32be}
keepalive: 1s
startup: {to: session, hex: "01"}
# The device is reported to ignore levels once it has been at zero for a few seconds, until it gets that again.
repeat_startup: true

variants:
  - models: [
      Satisfyer Air Pump Booty 5+, Satisfyer Air Pump Vibrator 5+, Satisfyer Big Heat,
      Satisfyer Booty Absolute Beginners 5, Satisfyer Bullseye, Satisfyer Deep Diver, Satisfyer Double Wand-er,
      Satisfyer E-Love Foreplay, Satisfyer E-Love G-Hunter, Satisfyer E-Love G-Spotter, Satisfyer E-Love Story,
      Satisfyer Epic Duo, Satisfyer G-Spot Flex 4+, Satisfyer G-Spot Flex 5+, Satisfyer Heat Climax,
      Satisfyer Heated Thrill, Satisfyer Hero+, Satisfyer Hot Passion, Satisfyer Hot Spot, Satisfyer Intensity Plug,
      Satisfyer Knight+, Satisfyer Little Secret, Satisfyer Love Birds 1, Satisfyer Love Birds 2,
      Satisfyer Love Birds Vary, Satisfyer Mighty One, Satisfyer Newcomer+, Satisfyer Perfect Pair 4,
      Satisfyer Pleasure Wand+, Satisfyer Power Masturbator, Satisfyer Power Plug, Satisfyer Powerful One,
      Satisfyer Ribbed Petal, Satisfyer Royal One, Satisfyer Sexy Secret, Satisfyer Shiny Petal, Satisfyer Signet Ring,
      Satisfyer Smooth Petal, Satisfyer Strong One, Satisfyer Sweet Seal, Satisfyer Trendsetter, Satisfyer Tropical Tip,
      Satisfyer Twirling Joy, Satisfyer Ultra Power Bullet 8,
    ]
    when: >-
      product_id in [10005, 10007, 10008, 10010, 10012, 10032, 10072, 10073, 10074, 10075, 10076, 10077, 10078, 10090,
      10091, 10092, 10093, 10105, 10108, 10110, 10112, 10119, 10120, 10121, 10122, 10123, 10124, 10125, 10126, 10127,
      10128, 10129, 10130, 10131, 10132, 10133, 10134, 10135, 10136, 10141, 10146, 10147, 10148, 10149, 10150, 10151,
      10154, 10155, 10156, 10157, 10158, 10167, 10168, 10175, 10176, 10182, 10183, 10184, 10185, 10189, 10192, 10193,
      10194, 10195, 10199, 10200, 10201, 10202, 10205, 10206, 10207, 10208]
    outputs: &primary {name: primary, class: body, steps: 100, send: "{primary}*4"}
    stop: 00*4
  - models: [
      Satisfyer Air Pump Bunny 5+, Satisfyer Curvy 1+, Satisfyer Curvy 2+, Satisfyer Curvy 3+,
      Satisfyer Curvy Trinity 5+, Satisfyer Double Desire, Satisfyer Double Fun, Satisfyer Double Joy,
      Satisfyer Double Love, Satisfyer Double Lust, Satisfyer Dual Love, Satisfyer Dual Pleasure,
      Satisfyer E-Love G-Hunter+, Satisfyer E-Love G-Spotter+, Satisfyer Haute Couture+, Satisfyer Heat Climax+,
      Satisfyer Heat Wave, Satisfyer Heated Affair, Satisfyer High Fashion+, Satisfyer Hot Bunny, Satisfyer Hot Lover,
      Satisfyer Hug me, Satisfyer Love Triangle, Satisfyer Men Vibration+, Satisfyer Mini Wand-er+, Satisfyer Mono Flex,
      Satisfyer Plug-ilicious 1, Satisfyer Plug-ilicious 2, Satisfyer Pro 2 Gen 3, Satisfyer Pro+ Wave 4,
      Satisfyer Prêt-à-porter+, Satisfyer Rotator Plug 1+, Satisfyer Rotator Plug 2+, Satisfyer Rrrolling Sensation,
      Satisfyer Sunray, Satisfyer Threesome 4, Satisfyer Top Secret, Satisfyer Top Secret+, Satisfyer Twirling Pro+,
    ]
    when: >-
      product_id in [10006, 10009, 10011, 10013, 10014, 10015, 10024, 10025, 10027, 10028, 10030, 10031, 10046, 10047,
      10048, 10049, 10050, 10051, 10052, 10053, 10054, 10055, 10059, 10060, 10061, 10062, 10063, 10064, 10069, 10070,
      10071, 10079, 10080, 10081, 10082, 10100, 10101, 10102, 10103, 10104, 10109, 10111, 10140, 10142, 10143, 10144,
      10145, 10160, 10161, 10162, 10163, 10164, 10165, 10166, 10169, 10170, 10171, 10172, 10173, 10174, 10177, 10178,
      10179, 10180, 10181, 10186, 10187, 10188, 10190, 10191, 10196, 10197, 10198, 10203, 10204, 10241, 10242, 10307,
      10308, 10309]
    outputs:
      - {<<: *primary, send: "{primary}*4 {secondary}*4"}
      - &secondary {name: secondary, class: body, steps: 100, shares: primary}
    stop: 00*8
  - models: Satisfyer Double Flex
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
  - device: {name: SF Hot Lover, values: {model: 00 00 27 4B}}
    expect: {percent: 50, secondary: 25, sends: 32323232 19191919}
