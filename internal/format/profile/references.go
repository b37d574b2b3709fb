package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// checkReferences sees that every name is declared once, and that every name used is declared.
func (s *fileSpec) checkReferences() error {
	var problems []error
	for _, m := range s.Match {
		problems = append(problems, blame(m.Line, s.knownEndpoint(m.Endpoint)))
	}
	for _, r := range s.Readings {
		problems = append(problems, blame(r.Line, s.knownEndpoint(r.From)))
	}
	problems = append(problems, blame(s.Keys.Line("readings"), distinct("reading", s.profile("").Readings())))
	if s.Product != nil {
		problems = append(problems, blame(s.Keys.Line("product"), s.knownEndpoint(s.Product.From)))
	}
	for _, v := range s.Variants {
		problems = append(problems, blame(v.Line, s.checkVariant(v)))
	}
	return cmp.Or(problems...)
}

func (s *fileSpec) checkVariant(v *variantSpec) error {
	problems := []error{
		distinct("output", mapped(v.Outputs, func(o *outputSpec) string { return string(o.Name) })),
		distinct("command", mapped(v.Commands, func(c *commandSpec) string { return string(c.Name) })),
		blame(s.lineOf(v, "startup"), s.checkFrames(v.Startup)),
		blame(s.lineOf(v, "stop"), s.checkFrames(v.Stop)),
	}
	if v.When != nil {
		problems = append(problems, known("variable", s.withProduct(), v.When.uses...))
	}
	for _, o := range v.Outputs {
		problems = append(problems, blame(o.Line, s.checkOutput(v, o)))
	}
	for _, c := range v.Commands {
		var scope []string
		for _, a := range c.Arguments {
			scope = append(scope, a.variables()...)
		}
		problems = append(problems, blame(c.Line, cmp.Or(distinct("argument", scope), s.checkFrames(c.Send, scope...))))
	}
	return cmp.Or(problems...)
}

// lineOf is where v's value for key was given.
func (s *fileSpec) lineOf(v *variantSpec, key string) yamlfile.Line {
	return cmp.Or(v.Keys.Line(key), s.Keys.Line(key), v.Line)
}

func (s *fileSpec) checkOutput(v *variantSpec, o *outputSpec) error {
	carrier := v.carrier(o)
	if carrier == nil || len(carrier.Send) == 0 || carrier != o && carrier.modeOnly() {
		return yamlfile.Invalid("%s shares the frames of %s, which is not an output with steps and `send:`", o.Name, o.Shares)
	}
	scope := mapped(v.carried(carrier), func(o *outputSpec) string { return string(o.Name) })
	if carrier.Modes > 0 {
		scope = append(scope, modeVariable)
	}
	if err := cmp.Or(s.checkFrames(o.Send, scope...), s.checkFrames(o.Off)); err != nil || o.Value == nil {
		return err
	}
	return known("variable", s.withProduct(levelVariable), o.Value.uses...)
}

func (s *fileSpec) withProduct(scope ...string) []string {
	if s.Product != nil {
		return append(scope, productVariable)
	}
	return scope
}

func (s *fileSpec) checkFrames(frames []*frameSpec, scope ...string) error {
	for _, f := range frames {
		if err := s.knownEndpoint(f.target()); err != nil {
			return err
		}
	}
	return known("variable", scope, variablesOf(frames...)...)
}

func (s *fileSpec) knownEndpoint(name identifier) error {
	if name == "" || s.Endpoints[name] != nil {
		return nil
	}
	if len(s.Endpoints) == 0 {
		return yamlfile.Invalid("unknown endpoint %q", name).WithHint("Declare it under `endpoints:`.")
	}
	return known("endpoint", mapped(slices.Sorted(maps.Keys(s.Endpoints)), func(i identifier) string { return string(i) }), string(name))
}

func known(what string, declared []string, used ...string) error {
	for _, name := range used {
		if !slices.Contains(declared, name) {
			return yamlfile.Invalid("unknown %s %s", what, ble.Quote(name)).WithHint("%s", spelling.Hint(name, declared))
		}
	}
	return nil
}

func distinct(what string, names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return yamlfile.Invalid("the %s name %s is used twice", what, name).WithHint("Rename one of them.")
		}
		seen[name] = true
	}
	return nil
}

// blame is Line.Blame for an error that may be nil.
func blame(line yamlfile.Line, err error) error {
	if err == nil {
		return nil
	}
	return line.Blame(err)
}
