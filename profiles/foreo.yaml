id: foreo
name: Foreo LUNA, UFO and KIWI
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol foreo, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/foreo)
notes:
  - Only the LUNA fofo has a protocol page, which calls the values speeds. The other models rest on the source's code.
  - The source lists the LUNA play smart as a LUNA fofo, but sends it the frame of the LUNA 3, as this profile does.
  - The source knows only the vibration frame. A model that may do more than vibrate is therefore not driven.
  - The BEAR and LUNA plus models are locked by the profile foreo-bear.
left_out:
  - models: [
      Foreo UFO, Foreo UFO mini, Foreo UFO 2, Foreo UFO mini 2, Foreo UFO 3, Foreo UFO 3 mini, Foreo UFO 3 go,
      Foreo UFO 3 led,
    ]
    name: &ufo [UFO, UFO mini, UFO MIN, UFO2, UFO 2, UFOMINI2, UFO mini 2, UFO3, UFO3mini, UFO3go, UFO3led, UFO3eyes]
    why: It may heat, and no frame is known to keep that off or to end it.
  - models: [Foreo KIWI, Foreo KIWI derma]
    name: &kiwi [KIWI, KIWI derma]
    why: It may apply suction, and no frame is known to bound that or to end it.

match:
  - {name: &play_smart_2 [LUNA PLAYSMART2, LUNA PLAY SMART2, LUNA play smart 2], endpoint: control}
  - {name: &fofo [FOFO, LUNA fofo], endpoint: control}
  - name: &others [
      LUNA PLAY SMART, LUNA 3, LUNA3, LUNA 3 MEN, LUNA3MEN, LUNA MINI3, LUNA MINI 3, LUNA4, LUNA 4, LUNA4MEN,
      LUNA 4 MEN, LUNA 4 FOR MEN, LUNA MINI4, LUNA MINI 4, LUNA 4 mini,
    ]
    endpoint: control
  - {name: *ufo, endpoint: control}
  - {name: *kiwi, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}

variants:
  - models: Foreo LUNA play smart 2
    name: *play_smart_2
    outputs: &vibrate {name: vibrate, class: body, steps: 10, send: "01 03 {vibrate}"}
    stop: 01 03 00
  - models: Foreo LUNA fofo
    name: *fofo
    outputs: {<<: *vibrate, send: "01 01 {vibrate}"}
    stop: 01 01 00
  - models: [
      Foreo LUNA play smart, Foreo LUNA 3, Foreo LUNA 3 men, Foreo LUNA 3 mini, Foreo LUNA 4, Foreo LUNA 4 men,
      Foreo LUNA 4 mini,
    ]
    name: *others
    outputs: {<<: *vibrate, send: "01 00 {vibrate}"}
    stop: 01 00 00

tests:
  - {device: {name: LUNA play smart 2}, expect: {percent: 20, sends: 01 03 02}}
  - {device: {name: FOFO}, expect: {percent: 50, sends: 01 01 05}}
  - {device: {name: LUNA 4}, expect: {percent: 100, sends: 01 00 0A}}
