id: bm2
name: BM2 battery monitor
confidence: medium
sources: https://github.com/KrystianD/bm2-battery-monitor at c5f2366
models: BM2 battery monitor
notes: It is sold under many brands. It sends its voltage once it is connected to, so use watch rather than scan.
left_out:
  - {models: BM6 battery monitor, why: "It sends nothing until it gets an encrypted request, which has not been described yet."}

match: {name: [Battery Monitor, Li Battery Monitor, ZX-1689], endpoint: values}
endpoints:
  values: {service: fff0, characteristic: fff4}

readings:
  - name: bm2
    from: values
    # Each value is one block of AES-CBC with a zero vector, which is the same as ECB.
    encrypted: {cipher: aes-ecb, key: 6C 65 61 67 65 6E 64 FF FE 31 38 38 32 34 36 36}
    when: kind == 0xf5 and length == 16
    fields:
      - {name: kind, hidden: true}
      - {name: voltage, at: 1, type: u16be, mask: 0xfff0, scale: 0.01, unit: V}

tests:
  - device: {name: Battery Monitor}
    expect:
      - {reading: bm2, hex: 3627d57495cb945e11d392c800a28bfa, shows: 12.88 V}
      - {reading: bm2, hex: 7afd45c0257438c3dd5e7903a9e82366, shows: 12.87 V}
