id: foreo
name: Foreo LUNA, UFO and KIWI
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol foreo, at 8ecb259)
notes: The UFO models may heat.

match:
  - name: [
      FOFO, LUNA fofo, LUNA PLAY SMART, LUNA PLAYSMART2, LUNA PLAY SMART2, LUNA play smart 2, LUNA 3, LUNA3,
      LUNA3PLUS, LUNA3 PLUS, LUNA 3 PLUS, LUNA 3 MEN, LUNA3MEN, LUNA MINI3, LUNA MINI 3, LUNA4, LUNA 4, LUNA4PLUS,
      LUNA4 PLUS, LUNA 4 plus, LUNA4MEN, LUNA 4 MEN, LUNA 4 FOR MEN, LUNA MINI4, LUNA MINI 4, LUNA 4 mini, UFO,
      UFO mini, UFO MIN, UFO2, UFO 2, UFOMINI2, UFO mini 2, UFO3, UFO3mini, UFO3go, UFO3led, KIWI, KIWI derma,
      UFO3eyes,
    ]
    endpoint: control
endpoints:
  control: {service: fff0, characteristic: fff1}
