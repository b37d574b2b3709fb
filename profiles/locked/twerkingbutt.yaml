id: twerkingbutt
name: Bodikang
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol twerkingbutt, at 8ecb259)
left_out:
  - models: Bodikang Twerking Butt
    why: No source gives the range of its speed, so no cap can bound it.

match:
  - name: [Twerking Butt, TwerkingButt]
  - {name: BODIKANG, endpoint: control}
endpoints:
  control: {service: 0a60, characteristic: 0a66}
