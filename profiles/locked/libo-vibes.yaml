id: libo-vibes
name: Libo Vibes
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol libo-vibes, at 8ecb259)

match:
  - name: [LuXiaoHan, LuWuShuang]
  - {name: [XiaoLu, BaiHu, Gugudai, LiBo, QingTing, Huohu, Yuyi, Haima], endpoint: control}
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
