id: fitness-machine
name: Fitness machines with a control point (FTMS)
lock_only: body
sources: https://github.com/NordicSemiconductor/bluetooth-numbers-database (Fitness Machine Control Point)
notes: The control point starts treadmills, and sets speed, incline and resistance. Reading and listening stay open.

match: {endpoint: control}
endpoints:
  control: {service: "1826", characteristic: 2ad9}
