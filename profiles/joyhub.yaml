id: joyhub
name: JoyHub
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol joyhub, at 8ecb259)
notes:
  - What each slot of the frame drives differs by model, so only the models named here are driven. Any other is locked.
  - The output suck is suction on some models, and an air pump on others. Whether zero releases the pressure is not known.
  - The source takes the values of suck for levels. Nothing else confirms that a higher one is stronger.
  - The lights of the Rainbow and the Peacock are not driven.

match:
  - name: JOYHUB-*
  - {name: J-*, endpoint: control}
endpoints:
  control: {service: ffa0, characteristic: ffa1}
stop: &motors_off A0 03 00 00 00 00 AA

# The motors share a frame with four slots. Suction has a frame of its own, which is A0 07 or A0 0D by model.
variants:
  # Motors only.
  - models: [
      JoyHub Rosella 2, JoyHub Velocity, JoyHub ElixirEgg, JoyHub Retro Guard, JoyHub TrueForm 3, JoyHub TrueForm,
      JoyHub Rhythmic 2, JoyHub Rhythmic 3, JoyHub Rainbow, JoyHub Black Bull, JoyHub Peacock, JoyHub Mace,
      JoyHub Tarian, JoyHub Euphoric, JoyHub Euphoric3, JoyHub Torrian, JoyHub Rayen, JoyHub Mackay, JoyHub Rowdy 3,
      JoyHub Eclipse, JoyHub Scarlett, JoyHub Tarik, JoyHub Urica Guard, JoyHub Urica Guard 2, JoyHub Viva,
      JoyHub Ryden, JoyHub Peachy, JoyHub Enam, JoyHub Viv, JoyHub Vivara, JoyHub Explorer 2, JoyHub Divers,
      JoyHub Violet Gale, JoyHub Vellum, JoyHub Rose Love,
    ]
    name: [
      JOYHUB-ROSELLA2, J-Velocity, J-ElixirEgg, J-RetroGuard, J-TrueForm3, J-TrueForm, J-Rhythmic2, J-Rhythmic3,
      J-Rainbow, J-BlackBull, J-Peacock, J-Mace, J-Tarian, J-Euphoric, J-Euphoric3, J-Torrian, J-Rayen, J-Mackay,
      J-Rowdy3, J-Eclipse, J-Scarlett, J-Tarik, J-Derik, J-UricaGuard2, J-Viva, J-Ryden, J-Peachy, J-Enam, J-Viv,
      J-Vivara, J-Explorer2, J-Divers, J-VioletGale, J-Vellum, J-ROSELLA3,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
  - models: [JoyHub Pul, JoyHub Mars, JoyHub Martino, JoyHub Thermos]
    name: [J-Pul, J-Mars, J-Martino, J-Maelstrom]
    outputs:
      - {name: oscillate, class: body, steps: 255, send: "A0 03 {oscillate} 00 00 00 AA"}
  - models: [JoyHub Starfish, JoyHub Resi Ring 2]
    name: [J-Ringstar, J-RapidTwist2]
    outputs:
      - {name: oscillate, class: body, steps: 255, send: "A0 03 00 00 00 {oscillate} AA"}
  - models: [JoyHub Petalwish 2, JoyHub Pathfinder 3, JoyHub Perseus, JoyHub Pinhead]
    name: [J-Petalwish2, J-Pathfinder3, J-Perseus, J-Pinhead]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} 00 {vibrate} 00 AA"}
      - &oscillate {name: oscillate, class: body, steps: 255, shares: vibrate}
  - models: JoyHub Vivid Wings
    name: J-VividWings
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 {oscillate} 00 AA"}
      - *oscillate
  - models: JoyHub Vase 2
    name: J-Vase2
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 {vibrate2} 00 AA"}
      - &vibrate2 {name: vibrate2, class: body, steps: 255, shares: vibrate}
  - models: [JoyHub Pearlconch, JoyHub Pearlconch L, JoyHub Morningbuds, JoyHub Pipes, JoyHub Punch]
    name: [J-Pearlconch, J-PearlconchL, J-Morningbuds2, J-Pipes, J-Punch]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {rotate} {vibrate} 00 00 AA"}
      - &rotate {name: rotate, class: body, steps: 255, shares: vibrate}
  - models: [
      JoyHub Piet 2, JoyHub Panther, JoyHub Petite Rose, JoyHub Verax 2, JoyHub Viele 3, JoyHub Torque, JoyHub Victor,
      JoyHub Pyro,
    ]
    name: [J-Piet2, J-Panther, J-PetiteRose, J-Verax2, J-Viele3, J-Torque, J-Victor, J-Pyro]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - *rotate
  - models: [
      JoyHub VibTrefoil, JoyHub Angela, JoyHub Verax, JoyHub Velvet Rabbit, JoyHub Violet Vine, JoyHub Veemy,
      JoyHub Torin, JoyHub Royaleye, JoyHub Vince, JoyHub Troi, JoyHub Tanmouth,
    ]
    name: [
      J-VibTrefoil, J-VibRipple, J-Verax, J-VelvetRabbit, J-VioletVine, J-Veemy, J-Torin, J-Royaleye, J-Vince, J-Troi,
      J-Tanmouth,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} 00 00 AA"}
      - *vibrate2
  - models: [
      JoyHub Firedragon, JoyHub Pathfinder 2, JoyHub Pathfinder, JoyHub Euphoric 2, JoyHub Rhythmic 4, JoyHub PhoenixGP,
      JoyHub Fable Dragon, JoyHub Faunus, JoyHub Pau, JoyHub Petalwish 3, JoyHub Marcela, JoyHub Rosethorn 2,
      JoyHub Veeva 2,
    ]
    name: [
      J-Firedragon, J-Pathfinder2, J-Pathfinder, J-Euphoric2, J-Rhythmic4, J-Flamewing, J-Fabledragon, J-Faunus, J-Pau,
      J-Petalwish3, J-Marcela, J-Rosethorn2, J-Veeva2,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} 00 00 AA"}
      - *oscillate
  - models: [JoyHub Vivid Pulse, JoyHub Palmyra, JoyHub Pyt, JoyHub Pogo]
    name: [J-VividPulse, J-Palmyra, J-Pyt, J-Pogo]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {oscillate} 00 00 AA"}
      - *oscillate
  - models: JoyHub Mighty
    name: J-Mighty
    outputs:
      - {name: oscillate, class: body, steps: 255, send: "A0 03 {oscillate} {rotate} 00 00 AA"}
      - {name: rotate, class: body, steps: 255, shares: oscillate}
  - models: JoyHub Deena
    name: J-Dina
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} {vibrate2} 00 AA"}
      - *vibrate2
      - *oscillate
  - models: [JoyHub Cherly, JoyHub VibSiren 2, JoyHub Vase, JoyHub Vigo, JoyHub Pak]
    name: [J-Vbarbie3f, J-VibSiren2, J-Vase, J-Vigo, J-Pak]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} {oscillate} 00 AA"}
      - *vibrate2
      - *oscillate
  - models: [JoyHub Vortex 2s, JoyHub Verax 4]
    name: [J-Vortex2s, J-Verax4]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} {vibrate3} 00 AA"}
      - *vibrate2
      - &vibrate3 {name: vibrate3, class: body, steps: 255, shares: vibrate}
  - models: JoyHub Vita
    name: J-Vita
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} {oscillate} 00 AA"}
      - *rotate
      - *oscillate
  - models: JoyHub Viele
    name: J-Viele
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {rotate} 00 {vibrate} {vibrate2} AA"}
      - *vibrate2
      - *rotate
  - models: JoyHub VeeLips
    name: J-VeeLips
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {rotate} {vibrate} {vibrate2} 00 AA"}
      - *vibrate2
      - *rotate

  # With suction or air.
  - models: JoyHub Mysticolor
    name: J-Mysticolor
    outputs:
      - {name: rotate, class: body, steps: 255, send: "A0 03 {rotate} 00 00 00 AA"}
      - &suck_07 {name: suck, class: body, steps: 7, send: "A0 07 {suck > 0} 00 {suck} FF"}
    stop: [*motors_off, &suck_07_off A0 07 00 00 00 FF]
  - models: JoyHub Mariner
    name: J-Mariner
    outputs:
      - {name: rotate, class: body, steps: 255, send: "A0 03 {rotate} 00 00 00 AA"}
      - {<<: *suck_07, steps: 2}
    stop: [*motors_off, *suck_07_off]
  - models: [JoyHub MarsLion, JoyHub Mars Lion 2]
    name: [J-MarsLion, J-MarsLion2]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - {<<: *suck_07, steps: 5}
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub Myrna
    name: J-Myrna
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - {<<: *suck_07, steps: 9}
    stop: [*motors_off, *suck_07_off]
  - models: [JoyHub Lagoon, JoyHub Lach]
    name: [J-Lagoon, J-LACH]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - &suck_0d {name: suck, class: body, steps: 5, send: "A0 0D 00 00 {suck} FF"}
    stop: [*motors_off, &suck_0d_off A0 0D 00 00 00 FF]
  - models: JoyHub Marshal
    name: J-Marshal
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - {<<: *suck_0d, steps: 9}
    stop: [*motors_off, *suck_0d_off]
  - models: JoyHub Maiden
    name: J-Maiden
    outputs:
      - {name: rotate, class: body, steps: 255, send: "A0 03 {rotate} 00 00 00 AA"}
      - *suck_0d
    stop: [*motors_off, *suck_0d_off]
  - models: JoyHub Mowgli II
    name: J-MowgliII
    outputs:
      - {name: rotate, class: body, steps: 255, send: "A0 03 00 00 00 {rotate} AA"}
      - *suck_07
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub Virtuoso
    name: J-Virtuoso
    outputs:
      - {name: rotate, class: body, steps: 255, send: "A0 03 00 00 {rotate} 00 AA"}
      - {<<: *suck_07, steps: 1}
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub Vortex Tongue
    name: J-VortexTongue
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - *rotate
      - {<<: *suck_07, steps: 3}
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub RoseBUD
    name: J-ROSEBUD
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - *rotate
      - *suck_0d
    stop: [*motors_off, *suck_0d_off]
  - models: [JoyHub Virtuoso 2, JoyHub Lips]
    name: [J-Virtuoso2, J-VortexTongue2]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - *rotate
      - {<<: *suck_0d, steps: 3}
    stop: [*motors_off, *suck_0d_off]
  - models: JoyHub Markel
    name: J-Markel
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} 00 {vibrate} 00 AA"}
      - *oscillate
      - {<<: *suck_0d, steps: 9}
    stop: [*motors_off, *suck_0d_off]
  - models: JoyHub RoseLin
    name: J-RoseLin
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 {rotate} AA"}
      - *rotate
      - {<<: *suck_07, steps: 4}
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub Mirage 3
    name: J-Mirage3
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {rotate} 00 00 {vibrate} AA"}
      - *rotate
      - {<<: *suck_0d, steps: 7}
    stop: [*motors_off, *suck_0d_off]
  - models: JoyHub MaxSensr
    name: J-MaxSensr
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {oscillate} 00 00 AA"}
      - *oscillate
      - *suck_07
    stop: [*motors_off, *suck_07_off]
  - models: JoyHub Rose Vore
    name: J-RoseVore
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {rotate} 00 00 AA"}
      - *rotate
      - *suck_07
    stop: [*motors_off, *suck_07_off]

  # With a heater or a spray.
  - models: [JoyHub Moon Horn, JoyHub Maynor]
    name: [J-MoonHorn, J-Mace2]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - {<<: *suck_0d, steps: 9}
      - &heat
        name: heat
        class: hazard
        steps: 1
        send: A0 04 01 00 01 FF
        off: &heat_off A0 04 00*4
        note: Only on or off.
    stop: [*heat_off, *motors_off, *suck_0d_off]
  - models: JoyHub Mecha
    name: J-Mecha
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 00 00 AA"}
      - {<<: *suck_0d, steps: 7}
      - *heat
    stop: [*heat_off, *motors_off, *suck_0d_off]
  - models: JoyHub Melody
    name: J-Melody
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 00 {vibrate} 00 00 AA"}
      - {<<: *suck_0d, steps: 9}
      - *heat
    stop: [*heat_off, *motors_off, *suck_0d_off]
  - models: JoyHub Edasich
    name: J-DukeDazzle2
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} 00 {oscillate} 00 AA"}
      - *oscillate
      - *heat
    stop: [*heat_off, *motors_off]
  - models: [JoyHub Dyllis, JoyHub Dallin, JoyHub Diego]
    name: [J-Dyllis, J-Dallin, J-Diego]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} 00 00 AA"}
      - *oscillate
      - *heat
    stop: [*heat_off, *motors_off]
  - models: [JoyHub VBarbie p, JoyHub VBarbie]
    name: [J-VBarbiep, J-Vbarbie]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} 00 00 AA"}
      - *vibrate2
      - *heat
    stop: [*heat_off, *motors_off]
  - models: JoyHub Xylia
    name: J-Xylia
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {oscillate} 00 00 AA"}
      - *oscillate
      - *heat
    stop: [*heat_off, *motors_off]
  - models: JoyHub Dodge
    name: J-Dodge
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} 00 00 AA"}
      - *oscillate
      - &spray
        name: spray
        class: hazard
        steps: 1
        send: A0 24 01 00 01 FF
        off: &spray_off A0 24 00*4
        longest: 1s
        note: Only on or off. It pumps while it is on, for at most a second.
    stop: [*spray_off, *motors_off]
  - models: [JoyHub VibSiren, JoyHub Norma]
    name: [J-VibSiren, J-VBarbie2t]
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} {oscillate} 00 AA"}
      - *vibrate2
      - *oscillate
      - *heat
    stop: [*heat_off, *motors_off]
  - models: JoyHub Cherly 2c
    name: J-CHERLY2c
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {vibrate2} {vibrate3} 00 AA"}
      - *vibrate2
      - *vibrate3
      - *heat
    stop: [*heat_off, *motors_off]
  - models: JoyHub Viball
    name: J-Viball
    outputs:
      - {name: vibrate, class: body, steps: 255, send: "A0 03 {vibrate} {oscillate} {vibrate2} 00 AA"}
      - *vibrate2
      - *oscillate
      - *heat
    stop: [*heat_off, *motors_off]

tests:
  - {device: {name: JOYHUB-ROSELLA2}, expect: {percent: 20, sends: A00333000000AA}}
  - {device: {name: J-Pul}, expect: {percent: 20, sends: A00333000000AA}}
  - {device: {name: J-Ringstar}, expect: {percent: 20, sends: A00300000033AA}}
  - {device: {name: J-Petalwish2}, expect: {percent: 20, secondary: 40, sends: A00366003300AA}}
  - {device: {name: J-VividWings}, expect: {percent: 20, secondary: 40, sends: A00333006600AA}}
  - {device: {name: J-Vase2}, expect: {percent: 20, secondary: 40, sends: A00333006600AA}}
  - {device: {name: J-Pearlconch}, expect: {percent: 20, secondary: 40, sends: A00366330000AA}}
  - {device: {name: J-Piet2}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - {device: {name: J-VibTrefoil}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - {device: {name: J-Firedragon}, expect: {percent: 20, secondary: 40, sends: A00366330000AA}}
  - {device: {name: J-VividPulse}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - {device: {name: J-Mighty}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - {device: {name: J-Dina}, expect: {levels: {vibrate: 20, vibrate2: 40, oscillate: 60}, sends: A00399336600AA}}
  - {device: {name: J-Vbarbie3f}, expect: {levels: {vibrate: 20, vibrate2: 40, oscillate: 60}, sends: A00333669900AA}}
  - {device: {name: J-Vortex2s}, expect: {levels: {vibrate: 20, vibrate2: 40, vibrate3: 60}, sends: A00333669900AA}}
  - {device: {name: J-Vita}, expect: {levels: {vibrate: 20, rotate: 40, oscillate: 60}, sends: A00333669900AA}}
  - {device: {name: J-Viele}, expect: {levels: {vibrate: 20, vibrate2: 40, rotate: 60}, sends: A00399003366AA}}
  - {device: {name: J-VeeLips}, expect: {levels: {vibrate: 20, vibrate2: 40, rotate: 60}, sends: A00399336600AA}}
  - device: {name: J-Mysticolor}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A007010007FF}
  - device: {name: J-Mariner}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A007010002FF}
  - device: {name: J-MarsLion}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A007010005FF}
  - device: {name: J-Myrna}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A007010009FF}
  - device: {name: J-Lagoon}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A00D000005FF}
  - device: {name: J-Marshal}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A00D000009FF}
  - device: {name: J-Maiden}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A00D000005FF}
  - device: {name: J-MowgliII}
    expect:
      - {percent: 20, sends: A00300000033AA}
      - {output: suck, percent: 100, sends: A007010007FF}
  - device: {name: J-Virtuoso}
    expect:
      - {percent: 20, sends: A00300003300AA}
      - {output: suck, percent: 100, sends: A007010001FF}
  - device: {name: J-VortexTongue}
    expect:
      - {percent: 20, secondary: 40, sends: A00333660000AA}
      - {output: suck, percent: 100, sends: A007010003FF}
  - device: {name: J-ROSEBUD}
    expect:
      - {percent: 20, secondary: 40, sends: A00333660000AA}
      - {output: suck, percent: 100, sends: A00D000005FF}
  - device: {name: J-Virtuoso2}
    expect:
      - {percent: 20, secondary: 40, sends: A00333660000AA}
      - {output: suck, percent: 100, sends: A00D000003FF}
  - device: {name: J-Markel}
    expect:
      - {percent: 20, secondary: 40, sends: A00366003300AA}
      - {output: suck, percent: 100, sends: A00D000009FF}
  - device: {name: J-RoseLin}
    expect:
      - {percent: 20, secondary: 40, sends: A00333000066AA}
      - {output: suck, percent: 100, sends: A007010004FF}
  - device: {name: J-Mirage3}
    expect:
      - {percent: 20, secondary: 40, sends: A00366000033AA}
      - {output: suck, percent: 100, sends: A00D000007FF}
  - device: {name: J-MaxSensr}
    expect:
      - {percent: 20, secondary: 40, sends: A00333660000AA}
      - {output: suck, percent: 100, sends: A007010007FF}
  - device: {name: J-RoseVore}
    expect:
      - {percent: 20, secondary: 40, sends: A00333660000AA}
      - {output: suck, percent: 100, sends: A007010007FF}
  - device: {name: J-MoonHorn}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A00D000009FF}
      - {output: heat, percent: 100, sends: A004010001FF}
      - {output: heat, percent: 0, sends: A00400000000}
  - device: {name: J-Mecha}
    expect:
      - {percent: 20, sends: A00333000000AA}
      - {output: suck, percent: 100, sends: A00D000007FF}
  - device: {name: J-Melody}
    expect:
      - {percent: 20, sends: A00300330000AA}
      - {output: suck, percent: 100, sends: A00D000009FF}
  - {device: {name: J-DukeDazzle2}, expect: {percent: 20, secondary: 40, sends: A00333006600AA}}
  - {device: {name: J-Dyllis}, expect: {percent: 20, secondary: 40, sends: A00366330000AA}}
  - {device: {name: J-VBarbiep}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - {device: {name: J-Xylia}, expect: {percent: 20, secondary: 40, sends: A00333660000AA}}
  - device: {name: J-Dodge}
    expect:
      - {percent: 20, secondary: 40, sends: A00366330000AA}
      - {output: spray, percent: 100, sends: A024010001FF}
      - {output: spray, percent: 0, sends: A02400000000}
  - {device: {name: J-VibSiren}, expect: {levels: {vibrate: 20, vibrate2: 40, oscillate: 60}, sends: A00333669900AA}}
  - {device: {name: J-CHERLY2c}, expect: {levels: {vibrate: 20, vibrate2: 40, vibrate3: 60}, sends: A00333669900AA}}
  - {device: {name: J-Viball}, expect: {levels: {vibrate: 20, vibrate2: 40, oscillate: 60}, sends: A00333996600AA}}
