package profile

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// checkReferences checks that no name is declared twice, and that every name that is used is declared.
func (s *fileSpec) checkReferences() error {
	var problems []error
	protocol := s.protocol()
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
		problems = append(problems, s.Product.Query.CheckReferences(s.Endpoints, protocol.Facts...))
	}
	for _, name := range s.Readable {
		problems = append(problems, s.Keys.Line("readable").Blame(s.Endpoints.CheckDeclared(name)))
	}
	for _, v := range s.Variants {
		problems = append(problems, v.Line.Blame(s.checkVariant(protocol, v)))
	}
	return cmp.Or(problems...)
}

func (s *fileSpec) checkVariant(protocol drive.Protocol, v *variantSpec) error {
	// A key is given either in the variant or in the profile.
	lineOf := func(key string) yamlfile.Line { return cmp.Or(v.Keys.Line(key), s.Keys.Line(key), v.Line) }
	queries := frame.CheckReferences(
		queriesOf(s.Readings),
		s.Endpoints,
		slices.Concat(protocol.Facts, v.Startup.Kept())...)
	err := cmp.Or(v.CheckReferences(protocol, lineOf), lineOf("readings").Blame(queries))
	switch {
	case err != nil:
		return err
	case len(v.Products) > 0 && (s.Product == nil || !s.Product.Text):
		return yamlfile.Invalid("the variant has `product:`, and the profile's product id is not text").
			WithHint("Add `text: true` to the profile's `product:`, or use `when:` for a number.")
	case v.When != nil:
		return scalar.CheckDeclared("variable", protocol.Facts, v.When.Uses()...)
	}
	return nil
}

// checkSafety refuses a profile whose structure leaves a way around the cap, the timer or the forbidden list.
func (s *fileSpec) checkSafety() error {
	isForbidden := func(p endpoint.Place) bool { return s.forbids(p.Service, p.Characteristic) }
	for name, places := range s.Endpoints {
		forbidden := slices.ContainsFunc(places, isForbidden)
		if forbidden && s.writes(name) {
			return s.Keys.Line("forbidden").Errorf("frames go to the endpoint %s, which is forbidden", name).
				WithHint("Send them elsewhere, or correct the list.")
		}
	}
	protocol, guarded := s.protocol(), s.guarded()
	for _, v := range s.Variants {
		if err := v.CheckSafety(protocol, guarded); err != nil {
			return cmp.Or(v.Keys.Line("stop"), s.Keys.Line("stop"), v.Line).Blame(err)
		}
	}
	return nil
}
