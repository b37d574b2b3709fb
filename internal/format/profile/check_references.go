package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// checkReferences checks that no name is declared twice, and that every name that is used is declared.
func (s *fileSpec) checkReferences() error {
	var problems []error
	for _, m := range s.Match {
		problems = append(problems, m.Line.Blame(s.Endpoints.CheckDeclared(m.Endpoint)))
	}
	for _, r := range s.Readings {
		problems = append(problems, r.Line.Blame(s.Endpoints.CheckDeclared(r.From)))
	}
	readings := s.profile("").Readings()
	problems = append(problems, s.Keys.Line("readings").Blame(scalar.CheckDistinct("reading", readings)))
	if s.Product != nil {
		problems = append(problems, s.Keys.Line("product").Blame(s.Endpoints.CheckDeclared(s.Product.From)))
		problems = append(problems, s.Product.Query.CheckReferences(s.Endpoints, s.factNames()...))
	}
	for _, name := range s.Readable {
		problems = append(problems, s.Keys.Line("readable").Blame(s.Endpoints.CheckDeclared(name)))
	}
	for _, v := range s.Variants {
		problems = append(problems, v.Line.Blame(s.checkVariant(v)))
	}
	return cmp.Or(problems...)
}

func (s *fileSpec) checkVariant(v *variantSpec) error {
	problems := []error{
		scalar.CheckDistinct("output", lists.Map(v.Outputs, func(o *outputSpec) string { return string(o.Name) })),
		scalar.CheckDistinct("command", lists.Map(v.Commands, func(c *commandSpec) string { return string(c.Name) })),
		s.lineOf(v, "startup").Blame(v.Startup.CheckReferences(s.Endpoints, s.factNames()...)),
		s.lineOf(v, "startup").Blame(v.checkKeptNames()),
		s.lineOf(v, "stop").Blame(frame.CheckReferences(v.Stop, s.Endpoints, s.scopeOf(v)...)),
	}
	if len(v.Products) > 0 && (s.Product == nil || !s.Product.Text) {
		problems = append(problems, yamlfile.Invalid("the variant has `product:`, and the profile's product id is not text").
			WithHint("Add `text: true` to the profile's `product:`, or use `when:` for a number."))
	}
	queries := frame.CheckReferences(queriesOf(s.Readings), s.Endpoints, s.scopeOf(v)...)
	problems = append(problems, s.Keys.Line("readings").Blame(queries))
	if v.When != nil {
		problems = append(problems, scalar.CheckDeclared("variable", s.factNames(), v.When.Uses()...))
	}
	for _, o := range v.Outputs {
		problems = append(problems, o.Line.Blame(s.checkOutput(v, o)))
	}
	for _, c := range v.Commands {
		var scope []string
		for _, a := range c.Arguments {
			scope = append(scope, a.Variables()...)
		}
		err := cmp.Or(
			scalar.CheckDistinct("argument", slices.Concat(scope, v.Startup.Kept())),
			frame.CheckReferences(c.Send, s.Endpoints, s.scopeOf(v, scope...)...),
		)
		problems = append(problems, c.Line.Blame(err))
	}
	return cmp.Or(problems...)
}

// lineOf returns the line on which the variant's value for key was given, whether in the variant or in the profile.
func (s *fileSpec) lineOf(v *variantSpec, key string) yamlfile.Line {
	return cmp.Or(v.Keys.Line(key), s.Keys.Line(key), v.Line)
}

func (s *fileSpec) checkOutput(v *variantSpec, o *outputSpec) error {
	carrier := v.carrier(o)
	if carrier == nil || len(carrier.Send) == 0 || carrier != o && carrier.modeOnly() {
		const problem = "%s shares the frames of %s, which is not an output with steps and `send:`"
		return yamlfile.Invalid(problem, o.Name, o.Shares)
	}
	if o.Reversible && v.output(scalar.Identifier(o.reversedVariable())) != nil {
		return yamlfile.Invalid("%s is both an output and the direction of %s", o.reversedVariable(), o.Name).
			WithHint("Rename one of the two outputs.")
	}
	var scope []string
	for _, carried := range v.carried(carrier) {
		scope = append(scope, string(carried.Name))
		if carried.Reversible {
			scope = append(scope, carried.reversedVariable())
		}
	}
	if carrier.Modes > 0 {
		scope = append(scope, modeVariable)
	}
	err := cmp.Or(
		frame.CheckReferences(o.Send, s.Endpoints, s.scopeOf(v, scope...)...),
		frame.CheckReferences(o.Off, s.Endpoints, s.scopeOf(v)...),
	)
	if err != nil || o.Value == nil {
		return err
	}
	return scalar.CheckDeclared("variable", s.scopeOf(v, levelVariable), o.Value.Uses()...)
}

// checkKeptNames refuses a kept value that a level or a mode of the same name would hide.
func (v *variantSpec) checkKeptNames() error {
	for _, name := range v.Startup.Kept() {
		if name == levelVariable || name == modeVariable || v.output(scalar.Identifier(name)) != nil {
			return yamlfile.Invalid("%s is a variable already", name).WithHint("Keep the value under another name.")
		}
	}
	return nil
}

// factNames lists the variables that are known as soon as a device is identified.
func (s *fileSpec) factNames() []string {
	names := slices.Sorted(maps.Keys(s.Endpoints.Facts(nil)))
	if s.Product != nil {
		names = append(names, productVariable)
	}
	return names
}

// scopeOf lists the variables that a frame of the variant can use: its own, the facts, and what the start-up keeps.
func (s *fileSpec) scopeOf(v *variantSpec, own ...string) []string {
	return slices.Concat(own, s.factNames(), v.Startup.Kept())
}
