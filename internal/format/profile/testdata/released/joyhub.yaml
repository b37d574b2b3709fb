id: joyhub
name: JoyHub
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol joyhub, at 8ecb259)
notes: What each slot of the frame drives differs by model, so only the 76 models named here are driven. The rest are left out, and locked.

match: {name: [J-*, JOYHUB-*]}
endpoints:
  control: {service: ffa0, characteristic: ffa1}
stop: &stop A0 03 00 00 00 00 AA

variants:
  - models: One vibration motor
    name: [
      JOYHUB-ROSELLA2, J-Velocity, J-ElixirEgg, J-RetroGuard, J-TrueForm3, J-TrueForm, J-Rhythmic2, J-Rhythmic3,
      J-BlackBull, J-Mace, J-Tarian, J-Euphoric, J-Euphoric3, J-Torrian, J-Rayen, J-Mackay, J-Rowdy3, J-Eclipse,
      J-Scarlett, J-Tarik, J-Derik, J-UricaGuard2, J-Viva, J-Ryden, J-Peachy, J-Enam, J-Viv, J-Vivara, J-Explorer2,
      J-Divers, J-VioletGale, J-Vellum, J-ROSELLA3,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
  - models: Two vibration motors
    name: [
      J-VibTrefoil, J-VibRipple, J-Verax, J-VelvetRabbit, J-VioletVine, J-Veemy, J-Torin, J-Royaleye, J-Vince,
      J-Troi, J-Tanmouth,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} 00 00 AA"}
      - {name: vibrate2, class: body, steps: 255, shares: vibrate}
  - models: Vibration, then rotation
    name: [J-Piet2, J-Panther, J-PetiteRose, J-Verax2, J-Viele3, J-Torque, J-Victor, J-Pyro]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - {name: rotate, class: body, steps: 255, shares: vibrate}
  - models: Rotation, then vibration
    name: [J-Pearlconch, J-PearlconchL, J-Morningbuds2, J-Pipes, J-Punch]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {rotate} {vibrate} 00 00 AA"}
      - {name: rotate, class: body, steps: 255, shares: vibrate}
  - models: Oscillation, then vibration
    name: [
      J-Firedragon, J-Pathfinder2, J-Pathfinder, J-Euphoric2, J-Rhythmic4, J-Flamewing, J-Fabledragon, J-Faunus,
      J-Pau, J-Petalwish3, J-Marcela, J-Rosethorn2, J-Veeva2,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} 00 00 AA"}
      - {name: oscillate, class: body, steps: 255, shares: vibrate}
  - models: Vibration, then oscillation
    name: [J-VividPulse, J-Palmyra, J-Pyt, J-Pogo]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {oscillate} 00 00 AA"}
      - {name: oscillate, class: body, steps: 255, shares: vibrate}
  - models: RoseLin
    name: J-RoseLin
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 {rotate} AA"}
      - {name: rotate, class: body, steps: 255, shares: vibrate}
      - {name: suck, class: body, steps: 4, send: "A0 07 {suck > 0} 00 {suck} FF"}
    stop: [*stop, A0 07 00 00 00 FF]
  - models: Melody
    name: J-Melody
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 00 {vibrate} 00 00 AA"}
      - {name: suck, class: body, steps: 9, send: "A0 0D 00 00 {suck} FF"}
      - {name: heat, class: hazard, steps: 1, send: A0 04 01 00 01 FF, off: A0 04 00*4, note: Only on or off.}
    stop: [A0 04 00*4, *stop, A0 0D 00 00 00 FF]

tests:
  - {device: {name: J-Velocity}, expect: {percent: 20, sends: A00333000000AA}}
  - {device: {name: J-VibTrefoil}, expect: {percent: 20, secondary: 50, sends: A003337F0000AA}}
  - {device: {name: J-Piet2}, expect: {percent: 20, secondary: 50, sends: A003337F0000AA}}
  - {device: {name: J-Pearlconch}, expect: {percent: 20, secondary: 50, sends: A0037F330000AA}}
  - {device: {name: J-Firedragon}, expect: {percent: 20, secondary: 50, sends: A0037F330000AA}}
  - {device: {name: J-VividPulse}, expect: {percent: 20, secondary: 50, sends: A003337F0000AA}}
  - device: {name: J-RoseLin}
    expect:
      - {percent: 20, secondary: 50, sends: A0033300007FAA}
      - {output: suck, percent: 50, sends: A007010002FF}
  - device: {name: J-Melody}
    expect:
      - {percent: 20, secondary: 100, sends: [A00300330000AA, A00D000009FF]}
      - {output: heat, percent: 100, sends: A004010001FF}
      - {output: heat, percent: 0, sends: A00400000000}
