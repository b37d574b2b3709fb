package profile

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/argument"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile/yamlschema"
	"github.com/gattkeeper/gattkeeper/profiles"
)

func schemaText(t *testing.T) string {
	return yamlschema.Text(t, yamlschema.For[fileSpec](t, "Gattkeeper device profile", yamlschema.Scalars{
		reflect.TypeFor[drive.Class]():       yamlschema.Enum(drive.Classes),
		reflect.TypeFor[confidence]():        yamlschema.Enum(confidences),
		reflect.TypeFor[argument.Type]():     yamlschema.Enum(argument.Types),
		reflect.TypeFor[argument.Strength](): yamlschema.Enum(argument.Strengths),
		reflect.TypeFor[reading.Cipher]():    yamlschema.Enum(reading.Ciphers),
		reflect.TypeFor[scalar.NumberType](): yamlschema.Enum(scalar.NumberTypes),
		reflect.TypeFor[scalar.Identifier](): {Type: "string", Pattern: scalar.IdentifierPattern},
		reflect.TypeFor[profileID]():         {Type: "string", Pattern: profileIDPattern},
	}))
}

func TestSchemaIsCurrent(t *testing.T) {
	testenv.Generated(t, "../../../schemas/profile.schema.json", schemaText(t))
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	schema := schemaText(t)
	for _, name := range shippedFiles() {
		data, err := profiles.Files.ReadFile(name)
		require.NoError(t, err)
		require.NoError(t, yamlschema.Check(t, schema, string(data)), name)
	}
	for old, replacement := range map[string]string{"class: body": "class: bdy", "steps:": "levels:", "id: motor\n": "", "name: spin": "name: Spin!"} {
		require.Error(t, yamlschema.Check(t, schema, strings.Replace(motor, old, replacement, 1)), old)
	}
}

func TestTheManualNamesEveryKey(t *testing.T) {
	var page []byte
	for _, name := range []string{"profiles", "protocols", "readings"} {
		text, err := os.ReadFile("../../../docs/" + name + ".md")
		require.NoError(t, err)
		page = append(page, text...)
	}
	keys := regexp.MustCompile(`(?m)^(?: {4}| {8})"([a-z_]+)": \{$`).FindAllStringSubmatch(schemaText(t), -1)
	require.Greater(t, len(keys), 80)
	for _, key := range keys {
		if key[1] != "not" {
			require.True(t, strings.Contains(string(page), "`"+key[1]+"`"), key[1])
		}
	}
}
