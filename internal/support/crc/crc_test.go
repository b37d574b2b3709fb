package crc

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The check values are those of the CRC RevEng catalogue, for the text 123456789.
func TestEveryNamedCRCGivesItsCheckValue(t *testing.T) {
	checks := map[string]uint32{
		"crc8": 0xf4, "crc8_autosar": 0xdf, "crc8_itu": 0xa1, "crc8_maxim": 0xa1, "crc8_nrsc5": 0xf7, "crc8_rohc": 0xd0,
		"crc8_sae_j1850": 0x4b, "crc16_arc": 0xbb3d, "crc16_aug_ccitt": 0xe5cc, "crc16_ccitt_false": 0x29b1,
		"crc16_dnp": 0xea82, "crc16_genibus": 0xd64e, "crc16_kermit": 0x2189, "crc16_maxim": 0x44c2,
		"crc16_mcrf4xx": 0x6f91, "crc16_modbus": 0x4b37, "crc16_umts": 0xfee8, "crc16_usb": 0xb4c8, "crc16_x25": 0x906e,
		"crc16_xmodem": 0x31c3, "crc24_openpgp": 0x21cf02, "crc32": 0xcbf43926, "crc32_bzip2": 0xfc891918,
		"crc32_mpeg2": 0x0376e6e7, "crc32c": 0xe3069283,
	}
	require.Len(t, Names(), len(checks))
	for name, want := range checks {
		p, known := Named(name)
		require.True(t, known && p.Valid(), name)
		require.Equal(t, want, p.Of([]byte("123456789")), name)
	}
}
