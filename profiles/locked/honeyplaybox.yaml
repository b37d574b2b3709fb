id: honeyplaybox
name: Honey Play Box
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol honeyplaybox, at 8ecb259)

match:
  - name: [HPB-393-1, HPB-0520, HONEY-835, HPB-376-1, HPB-DDT003, HBP-JXT001]
  - {name: [JXT002, HPB-399, HPB-398, HPB-437, HPB-296, HPB-297, JXT001, HPB-391, HPB-472, HPB-393], endpoint: control}
endpoints:
  control: {service: ff12, characteristic: ff03}
