id: wevibe-chorus
name: We-Vibe Chorus and Sync 2
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol wevibe-chorus, at 8ecb259)

match:
  - {name: [Chorus, skeena, Sync 2, Sync O, Sync Lite], endpoint: control}
endpoints:
  control: {service: f000bb03-0451-4000-b000-000000000000, characteristic: f000c000-0451-4000-b000-000000000000}
