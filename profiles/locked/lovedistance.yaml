id: lovedistance
name: Love Distance
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lovedistance, at 8ecb259)

match:
  - {name: [REACH G, REACH, MAG, SPAN, RANGE, ORBIT, JOIN G, LINK, GRASP, RECEIVE], endpoint: control}
endpoints:
  control: {service: ff00, characteristic: ff01}
