package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"profiled/internal/outside"
)

// patience only keeps a broken test from hanging.
const patience = 30 * time.Second

// tab is the console in a browser of its own. An error in the browser's console fails the test.
type tab struct {
	t         testing.TB
	ctx       context.Context
	url       string
	downloads string
}

func (s *server) browse(token string) *tab {
	t := s.t
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(outside.Chromium(t)), chromedp.WindowSize(1440, 1000), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	b := &tab{t: t, url: s.url, downloads: t.TempDir()}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(options, chromedp.Flag("accept-lang", "en-US"))...)
	b.ctx, _ = chromedp.NewContext(allocator)
	messages, read := chromedp.Console(b.ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			} else if message.Type == chromedp.ConsoleError || message.IsException() {
				t.Errorf("in the browser's console: %s (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-read
	})
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads})
	check(t, err)
	if token == "" {
		b.do(chromedp.Navigate(s.url))
		return b
	}
	b.do(chromedp.Navigate(s.url + "/#token=" + token))
	b.see(".sidebar", "")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// script calls a JavaScript function in the page, and awaits its result.
func script[T any](b *tab, function string, args ...any) T {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	check(b.t, err)
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	check(b.t, err)
	return result
}

func (b *tab) until(what string, holds func() bool) {
	b.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("waited in vain for %s; the page says:\n%s", what, script[string](b, `() => document.body.innerText`))
		}
	}
}

// find is JavaScript for the last visible element that matches a selector and, unless text is empty, has that text
// or label.
const find = `(selector, text) => [...document.querySelectorAll(selector)].findLast((e) =>
	e.checkVisibility() && (text === '' || [e.textContent.trim(), e.ariaLabel, e.value].includes(text)))`

func (b *tab) has(selector, text string) bool {
	b.t.Helper()
	return script[bool](b, `(...args) => !!(`+find+`)(...args)`, selector, text)
}

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%s %q", selector, text), func() bool { return b.has(selector, text) })
}

func (b *tab) seeNo(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("no %s %q", selector, text), func() bool { return !b.has(selector, text) })
}

// click uses the mouse, once the element is enabled, still and uncovered.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	var at []float64
	b.until(fmt.Sprintf("a clickable %s %q", selector, text), func() bool {
		at = script[[]float64](b, `async (...args) => {
			const e = (`+find+`)(...args)
			if (!e || e.disabled) return []
			e.scrollIntoView({block: 'nearest'})
			const centre = () => { const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2] }
			const at = centre()
			await new Promise(requestAnimationFrame)
			return String(at) === String(centre()) && e.contains(document.elementFromPoint(...at)) ? at : []
		}`, selector, text)
		return len(at) == 2
	})
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// fill replaces the content of an input or of the text editor, by typing.
func (b *tab) fill(selector, label, text string) {
	b.t.Helper()
	b.click(selector, label)
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(kb.ModifierCtrl)), chromedp.KeyEvent(kb.Backspace+text))
}

// choose sets a select, whose menu is outside the page.
func (b *tab) choose(label, value string) {
	b.t.Helper()
	b.see("select", label)
	script[bool](b, `(label, value) => {
		const select = (`+find+`)('select', label)
		select.value = value
		return select.dispatchEvent(new Event('change', {bubbles: true}))
	}`, label, value)
}

// pick searches the open picker, and takes the first match by keyboard.
func (b *tab) pick(search string) {
	b.t.Helper()
	b.fill(".dropdown input", "", search)
	b.see(`[role=listbox]:not([aria-busy=true]) [aria-selected=true] .text > span`, search)
	// KeyEvent sends the character apart from the key, so a page that cancels the key would get it all the same.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r"})
	check(b.t, err)
}

func (b *tab) addRule(subject string) {
	b.t.Helper()
	b.click(".card > div > .group > .adders > button", "Add rule")
	b.pick(subject)
}

func (b *tab) upload(path string) {
	b.t.Helper()
	b.see(".drop-zone", "")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
}

// open follows a link to a page, with pairs of parameters.
func (b *tab) open(page string, pairs ...string) {
	b.t.Helper()
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	script[bool](b, `(hash) => new Promise((done) => {
		history.replaceState(null, '', '#')
		addEventListener('hashchange', () => requestAnimationFrame(() => done(true)), {once: true})
		location.hash = hash
	})`, "#/"+page+"?"+query.Encode())
}

// seeCrowd waits for the builder's text and its count.
func (b *tab) seeCrowd(text string, count int) {
	b.t.Helper()
	b.see(".cm-content", text)
	b.see(".count-card[aria-busy=false] output", fmt.Sprint(count))
}

// downloaded waits for a file, and returns its lines. The browser gives it its name only once it is whole.
func (b *tab) downloaded(name string) []string {
	b.t.Helper()
	var content []byte
	b.until("the download of "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(b.downloads, name))
		return len(content) > 0
	})
	return strings.Fields(strings.TrimPrefix(string(content), "\ufeff"))
}
