id: lovense-other
name: Lovense, under another name
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lovense, at 8ecb259)
notes: The services 43420001 and 5a410001 are from public lists of advertised services, and are newer than that source.

match:
  - data: {company: 0x026c, prefix: FF 21}
  - service: 43420001-0023-4bd4-bbd5-a6920e4c5653
  - service: 5a410001-0023-4bd4-bbd5-a6920e4c5653
