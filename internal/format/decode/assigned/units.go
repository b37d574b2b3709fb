package assigned

import "fmt"

// UnitSymbol returns the symbol of a unit in section 3.5 of Assigned Numbers. For an unknown unit it returns the code
// as text.
func UnitSymbol(code uint16) string {
	const unitless = 0x2700
	switch index := int(code) - unitless; {
	case code == unitless || code == 0: // 0 is a descriptor whose unit was never filled in
		return ""
	case index > 0 && index < len(unitSymbols) && unitSymbols[index] != "":
		return unitSymbols[index]
	default:
		return fmt.Sprintf("unit 0x%04x", code)
	}
}

var unitSymbols = [...]string{
	0x01: "m", "kg", "s", "A", "K", "mol", "cd",
	0x10: "m²", "m³", "m/s", "m/s²", "1/m", "kg/m³", "kg/m²", "m³/kg",
	0x18: "A/m²", "A/m", "mol/m³", "kg/m³", "cd/m²", "refractive index", "relative permeability",
	0x20: "rad", "sr", "Hz", "N", "Pa", "J", "W", "C",
	0x28: "V", "F", "Ω", "S", "Wb", "T", "H", "°C",
	0x30: "lm", "lx", "Bq", "Gy", "Sv", "kat",
	0x40: "Pa·s", "N·m", "N/m", "rad/s", "rad/s²", "W/m²", "J/K", "J/(kg·K)",
	0x48: "J/kg", "W/(m·K)", "J/m³", "V/m", "C/m³", "C/m²", "C/m²", "F/m",
	0x50: "H/m", "J/mol", "J/(mol·K)", "C/kg", "Gy/s", "W/sr", "W/(m²·sr)", "kat/m³",
	0x60: "min", "h", "d", "°", "arcmin", "arcsec", "ha", "L", "t",
	0x80: "bar", "mmHg", "Å", "nmi", "b", "kn", "Np", "B",
	0xa0: "yd", "pc", "in", "ft", "mi", "psi", "km/h", "mph",
	0xa8: "rpm", "cal", "kcal", "kWh", "°F", "%", "‰", "bpm",
	0xb0: "Ah", "mg/dL", "mmol/L", "years", "months", "1/m³", "W/m²", "mL/(kg·min)",
	0xb8: "lb", "MET", "steps/min",
	0xbc: "strokes/min", "km/min", "lm/W", "lm·h",
	0xc0: "lx·h", "g/s", "L/s", "dB", "ppm", "ppb",
}
