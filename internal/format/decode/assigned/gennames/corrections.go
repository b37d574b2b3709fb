package main

// dropped, as a correction, removes the entry.
const dropped = ""

// corrections replace, add or drop entries of bleak 0.20.2. Most come from
// comparing it with Nordic's bluetooth-numbers-database.
var corrections = map[string]string{
	// Misspelt, outdated or not the assigned name.
	"s 1120": "Direct Printing Reference Objects Service",
	"s 1800": "Generic Access",
	"s 1801": "Generic Attribute",
	"c 2a2a": "IEEE 11073-20601 Regulatory Certification Data List",
	"c 2a5f": "PLX Continuous Measurement",
	"c 2b44": "Activity Current Session",
	"c 2b45": "Physical Activity Session Descriptor",
	"c 2b80": "Volume Offset State",
	"c 2b84": "Set Identity Resolving Key",
	"c 2b85": "Coordinated Set Size",
	"c 2b86": "Set Member Lock",
	"c 2b87": "Set Member Rank",
	"m 0401": "Relations Inc.",
	"m 058c": dropped, // the sources name unrelated companies
	"m ffff": dropped, // for tests, and no company's

	// Members' services that are better known by their use.
	"s fcd2": "BTHome",
	"s fd6f": "Exposure Notification Service",
	"s fe2c": "Fast Pair Service",
	"s fe59": "Nordic Secure DFU Service",
	"s feaa": "Eddystone",

	// Assigned later.
	"s 1853": "Common Audio",
	"s 1854": "Hearing Access",
	"s 1855": "Telephony and Media Audio",
	"s 1856": "Public Broadcast Announcement",
	"s 1857": "Electronic Shelf Label",
	"s 1858": "Gaming Audio",
	"s 1859": "Mesh Proxy Solicitation",
	"c 2b8c": "CO2 Concentration",
	"c 2be4": "Noise",
	"c 2be7": "VOC Concentration",
	"c 2bed": "Battery Level Status",
	"d 2910": "Observation Schedule",
	"d 2911": "Valid Range and Accuracy",

	// Services that kindOf takes for characteristics, since their names do not end in "Service". The last entry is a
	// service's UUID that is also a characteristic's.
	"c 955a1523-0fe2-f5aa-a094-84b8d4f3e8ad": dropped,
	"s 955a1523-0fe2-f5aa-a094-84b8d4f3e8ad": "Beacon Config",
	"c b35d7da6-eed4-4d59-8f89-f6573edea967": dropped,
	"s b35d7da6-eed4-4d59-8f89-f6573edea967": "URI Beacon Config (V1)",
	"c 8e400001-f315-4f60-9fb8-838830daea50": "Experimental Buttonless DFU",

	// bleak gives each of these the name of another characteristic.
	"c 00001531-1212-efde-1523-785feabcd123": "Legacy DFU Control Point",
	"c 00001532-1212-efde-1523-785feabcd123": "Legacy DFU Packet",
	"c ee0c2081-8786-40ba-ab96-99b91ac981d8": "Eddystone-URL Lock State",
	"c ee0c2083-8786-40ba-ab96-99b91ac981d8": "Eddystone-URL Unlock",
}
