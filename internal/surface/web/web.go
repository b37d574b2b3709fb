// Package web has the pages that people see, and the console's scripts. They are embedded in the binary, and load
// nothing from anywhere else.
package web

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed pages assets console
var content embed.FS

// policy is the Content-Security-Policy of the pages. It leaves out form-action, which would also block the redirect to
// an app that the owner has approved. It is a format, whose argument adds to what a page may connect to.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'%s; base-uri 'none'; frame-ancestors 'none'"

var contentTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
}

var pages = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"sentence": sentence}
	return template.Must(template.New("").Funcs(functions).ParseFS(content, "pages/*.html"))
})

// sentence makes an error's message into a sentence, with a capital letter and a full stop.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if last, _ := utf8.DecodeLastRuneInString(text); last != '.' && last != ':' {
		text += "."
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func show(w http.ResponseWriter, status int, name string, data any) error {
	setPageHeaders(w, fmt.Sprintf(policy, ""))
	w.WriteHeader(status)
	_ = pages().ExecuteTemplate(w, name, data) // it fails only if the visitor has gone
	return nil
}

func setPageHeaders(w http.ResponseWriter, policy string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Frame-Options", "DENY")
	// With no-referrer, a form would be sent with a null Origin.
	w.Header().Set("Referrer-Policy", "same-origin")
}

// Message is a page that shows one message. Every field except Title and Text may be empty.
type Message struct {
	Title, Text, Code, Hint, Link, LinkText string
}

// ShowMessage sends a message page.
func ShowMessage(w http.ResponseWriter, status int, m Message) error {
	return show(w, status, "message.html", m)
}

// SignIn is the sign-in page.
type SignIn struct {
	Next, Problem string
	Provider      bool
	// Command prints a sign-in link for this server. If it is empty, the page gives the usual one.
	Command string
	// Code comes from a sign-in link. The page submits it at once, unless there is an Account to confirm first.
	Code, Account string
}

// ShowSignIn sends the sign-in page.
func ShowSignIn(w http.ResponseWriter, status int, page SignIn) error {
	return show(w, status, "signin.html", page)
}

// Consent is the page that asks the owner whether an app may connect.
type Consent struct {
	// App is the name that the app gives itself. Publisher is the host of its metadata document, if it has one.
	App, Publisher, RedirectHost string
	// Local says that the redirect is to the owner's own computer, where any program could be listening.
	Local              bool
	Account            string
	Request, CSRFToken string
}

// ShowConsent sends the consent page.
func ShowConsent(w http.ResponseWriter, page Consent) error {
	return show(w, http.StatusOK, "consent.html", page)
}

// ServeAsset sends one of the files that the pages before sign-in need.
func ServeAsset(w http.ResponseWriter, r *http.Request, name string) error {
	return serveFile(w, r, "assets/"+name)
}

// ShowConsole sends the console page, which belongs to one account for as long as it is open.
func ShowConsole(w http.ResponseWriter, origin, accountID string) error {
	// Safari does not count a WebSocket as 'self', so the policy names the socket's origin too.
	socketOrigin := " ws" + strings.TrimPrefix(origin, "http")
	setPageHeaders(w, fmt.Sprintf(policy, socketOrigin)+"; form-action 'none'; worker-src 'self'")
	_ = pages().ExecuteTemplate(w, "console.html", accountID) // it fails only if the visitor has gone
	return nil
}

// ServeConsoleFile sends one of the console's scripts or style sheets.
func ServeConsoleFile(w http.ResponseWriter, r *http.Request, name string) error {
	return serveFile(w, r, "console/"+name)
}

func serveFile(w http.ResponseWriter, r *http.Request, path string) error {
	if info, err := fs.Stat(content, path); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return nil
	}
	// The type is set here because some systems' MIME tables call a script text/plain, which a browser will not run.
	w.Header().Set("Content-Type", contentTypes[filepath.Ext(path)])
	http.ServeFileFS(w, r, content, path)
	return nil
}
