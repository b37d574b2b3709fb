id: aranet
name: Aranet air and radiation monitors
confidence: medium
sources: https://github.com/Anrijs/Aranet4-Python at 414079c
models: [Aranet4, Aranet2, Aranet Radiation, Aranet Radon Plus, Aranet Radon One]
notes: Turn on Smart Home integrations in the Aranet app. Without that, the device advertises no values.

# Bit 5 of the flags says that integrations are on. Every model but the Aranet4 has its type before them.
match:
  - data: &aranet4 {company: 0x0702, prefix: "20", mask: "20", length: 22}
  - data: &aranet2 {company: 0x0702, prefix: 01 20, mask: FF 20, length: 24}
  - data: &radiation {company: 0x0702, prefix: 02 20, mask: FF 20, length: 24}
  - data: &radon {company: 0x0702, prefix: 03 20, mask: FF 20, length: 24}

readings:
  - name: aranet4
    advertised: *aranet4
    fields:
      - {name: co2, at: 8, type: u16le, available: raw < 0x8000, unit: ppm}
      - &temperature {name: temperature, at: 10, type: u16le, available: raw < 0x4000, scale: 0.05, unit: °C}
      - {name: humidity, at: 14, max: 100, unit: "%"}
      - &pressure {name: pressure, at: 12, type: u16le, available: raw < 0x8000, scale: 0.1, unit: hPa}
      - {name: battery, at: 15, max: 100, unit: "%"}
  - name: aranet2
    advertised: *aranet2
    fields:
      - *temperature
      - &humidity {name: humidity, at: 14, type: u16le, available: raw < 0x8000, scale: 0.1, max: 100, unit: "%"}
      - &battery {name: battery, at: 17, max: 100, unit: "%"}
  - name: aranet_radiation
    advertised: *radiation
    fields:
      - {name: dose_rate, at: 14, type: u16le, available: raw < 0x8000, scale: 0.001, unit: µSv/h}
      - {name: dose, at: 6, type: u32le, scale: 0.001, unit: µSv}
      - *battery
  - name: aranet_radon
    advertised: *radon
    fields:
      - {name: radon, at: 8, type: u16le, available: raw < 0x1f00, unit: Bq/m³}
      # The Radon One has neither sensor, and sends zeros.
      - {<<: *temperature, not_available: 0}
      - {<<: *humidity, not_available: 0}
      - *pressure
      - *battery

tests:
  - device: {manufacturer_data: {0x0702: 210503010005000143049f018b27350c023c00100055}}
    advertises: co2 1091 ppm, temperature 20.75 °C, humidity 53 %, pressure 1012.3 hPa, battery 12 %
  - device: {manufacturer_data: {0x0702: 01210404010000000000990100000a02003b097800520064}}
    advertises: temperature 20.45 °C, humidity 52.2 %, battery 59 %
  - device: {manufacturer_data: {0x0702: 022126040100d03300006c60060082000063002c01580072}}
    advertises: dose_rate 0.13 µSv/h, dose 13.264 µSv, battery 99 %
  - device: {manufacturer_data: {0x0702: 03210406010000000700fe01c927ce010064015802f60108}}
    advertises: radon 7 Bq/m³, temperature 25.5 °C, humidity 46.2 %, pressure 1018.5 hPa, battery 100 %
  - device: {manufacturer_data: {0x0702: 032104060100000007000000c92700000064015802f60108}}
    advertises: radon 7 Bq/m³, temperature not available, humidity not available, pressure 1018.5 hPa, battery 100 %
