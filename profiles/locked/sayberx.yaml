id: sayberx
name: SayberX
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sayberx, at 8ecb259)
left_out:
  - models: SayberX
    why: Its speed frames are documented, but no source says that any of them stops it, and none drives it.
  - models: Sayber X-Ring
    why: It is a controller for the SayberX, and has no output.

match:
  - name: SayberX
  - {name: X-Ring *, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}
