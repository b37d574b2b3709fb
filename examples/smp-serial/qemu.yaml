# A device whose SMP service is answered by firmware in an emulator, through the program in this folder.
devices:
  - id: "C0:DE:00:00:00:07"
    name: QEMU
    services:
      - uuid: 8d53dc1d-1db7-4cd3-868b-8a527460aa84
        characteristics:
          - uuid: da2e7828-fbce-4e01-ae9e-261174997c48
            properties: [write-without-response, notify]
            backend: 127.0.0.1:9000
