package catalogue

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Search returns the models that a person may mean by query, which is a model, a brand, a profile's id or an
// advertised name. Letter case, spacing and punctuation do not matter.
//
// It tries the surest way of reading the query first, and stops at the first that finds anything. So a model's name
// finds that model, and not also the others whose profile looks for that name.
func Search(profiles []*profile.Profile, query string) (found []profile.Model) {
	if len(wordsOf(query)) == 0 {
		return nil
	}
	for _, search := range []func(*profile.Profile, string) []profile.Model{
		byPhrase, byAdvertisedName, byEachWord, byRespeltName, byModelNumber,
	} {
		for _, p := range profiles {
			found = append(found, search(p, query)...)
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

// byPhrase looks for the query in a model's name, and in its profile's name and id. A profile is often named after
// one of its models, and that model's number finds only the model.
func byPhrase(p *profile.Profile, query string) []profile.Model {
	phrase := wordsOf(query)
	named := slices.DeleteFunc(p.Models(), func(m profile.Model) bool { return !wordsOf(m.Name).hasPhrase(phrase) })
	if len(named) > 0 && hasDigit(query) {
		return named
	}
	if wordsOf(p.Name).hasPhrase(phrase) || wordsOf(p.ID).hasPhrase(phrase) {
		return p.Models()
	}
	return named
}

// byModelNumber finds a model whose number is within the query, as H5075 is in GVH5075_1A2B. That is for a profile
// which knows its devices by their data, and so has no advertised names.
func byModelNumber(p *profile.Profile, query string) []profile.Model {
	const shortestNumber = 5
	typed := wordsOf(query).joined()
	isNumberInQuery := func(part string) bool {
		number := wordsOf(part).joined()
		return hasDigit(number) && len(number) >= shortestNumber && strings.Contains(typed, number)
	}
	return slices.DeleteFunc(p.Models(), func(m profile.Model) bool {
		return !slices.ContainsFunc(strings.Fields(m.Name), isNumberInQuery)
	})
}

// byEachWord finds a model whose brand is only in its profile's name, or whose words are in another order.
func byEachWord(p *profile.Profile, query string) []profile.Model {
	return slices.DeleteFunc(p.Models(), func(m profile.Model) bool {
		return !wordsOf(p.Name + " " + m.Name).hasEach(wordsOf(query))
	})
}

// byAdvertisedName takes the query as the name that a scan shows. Many models may share one list of such names, so if
// the name has a word of some of those models in it, it finds only them.
func byAdvertisedName(p *profile.Profile, name string) []profile.Model {
	possible := p.ModelsAdvertising(name)
	advertised, brand := wordsOf(name).joined(), slices.DeleteFunc(wordsOf(p.Name), hasDigit)
	tellsApart := func(word string) bool {
		return len(word) >= shortestTellingWord && strings.Contains(advertised, word) && !slices.Contains(brand, word)
	}
	named := slices.DeleteFunc(slices.Clone(possible), func(m profile.Model) bool {
		return !slices.ContainsFunc(wordsOf(m.Name), tellsApart)
	})
	if len(named) > 0 {
		return named
	}
	return possible
}

// shortestTellingWord is the length below which a word, or the start of a name, is shared by too many devices.
const shortestTellingWord = 3

// byRespeltName takes the query as an advertised name that is cut short, or has other punctuation than the device's.
func byRespeltName(p *profile.Profile, query string) (found []profile.Model) {
	phrase := wordsOf(query)
	for _, pattern := range p.AdvertisedNames() {
		beginning, isWhole := pattern.Beginning()
		fixed := wordsOf(beginning).joined()
		rest, goesOn := strings.CutPrefix(phrase.joined(), fixed)
		var name string
		switch {
		case wordsOf(beginning).hasPhrase(phrase):
			name = pattern.String()
		case goesOn && !isWhole && len(fixed) >= shortestTellingWord:
			name = beginning + rest
		default:
			continue
		}
		for _, m := range byAdvertisedName(p, name) {
			if !slices.ContainsFunc(found, m.Is) {
				found = append(found, m)
			}
		}
	}
	return found
}

// Similar is for a query that finds nothing. It returns the nearest query that does find models, with them: one with
// its typing slips mended, or else with its last words left off. It returns "" if there is none.
func Similar(profiles []*profile.Profile, query string) (similar string, found []profile.Model) {
	const mostWords = 8
	var known []string
	for _, p := range profiles {
		known = append(known, wordsOf(p.Name)...)
		for _, m := range p.Models() {
			known = append(known, wordsOf(m.Name)...)
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	typed := wordsOf(query)
	mended := lists.Map(typed[:min(len(typed), mostWords)], func(word string) string {
		if nearest, ok := spelling.Nearest(word, known); ok {
			return nearest
		}
		return word
	})
	for count := len(mended); count > 0; count-- {
		if len(mended[count-1]) < shortestTellingWord && count < len(mended) {
			continue
		}
		similar = strings.Join(mended[:count], " ")
		found = Search(profiles, similar)
		if len(found) > 0 {
			return similar, found
		}
	}
	return "", nil
}
