package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"profiled/wire"
)

func TestCouponCampaignFromAnEmptyStore(t *testing.T) {
	file, want := "user_id,gender,member_level,age\n", []string{}
	for id := 1; id <= 600; id++ {
		gender, level, age := "MFF"[id%3], 1+id%8, 18+id%23
		file += fmt.Sprintf("%d,%c,%d,%d\n", id, gender, level, age)
		if gender == 'M' && level < 5 || age == 20 || age == 25 || age == 30 {
			want = append(want, fmt.Sprint(id))
		}
	}
	b := serve(t).browse("")
	b.fill("input", "Token", adminToken+kb.Enter)
	b.see("h1", "Welcome to profiled")
	b.upload(write(t, "users.csv", file))
	b.see(`select[aria-label="Type of member_level"]`, "int")
	b.click("button", "Load and go live")
	b.see("output", "600")

	b.click("button", "Add group")
	b.click(".group-rule button", "Add rule")
	b.pick("gender")
	b.pick("M")
	b.press(kb.Escape)
	b.seeCrowd("gender = 'M'", 200)
	b.click(".group-rule button", "Add rule")
	b.pick("member_level")
	b.choose("Test", "<")
	b.fill("input", "Value", "5")
	b.click(".join", "OR")
	b.addRule("age")
	b.choose("Test", "in")
	b.click(".chooser", "Choose values")
	for _, age := range []string{"20", "25", "30"} {
		b.pick(age)
	}
	b.press(kb.Escape)
	b.click(".join", "AND")
	b.seeCrowd("gender = 'M' AND member_level < 5 OR age IN (20, 25, 30)", len(want))
	b.see(".field-rule .rule-count", "300")
	b.see(".profiles h3", "member_level")

	b.click("button", "Export")
	b.choose("Format", "txt")
	b.click("button", "Download")
	if got := b.downloaded("users.txt"); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("downloaded %v, want %v", got, want)
	}
}

func TestTextBecomesRulesAndTheSameTextAgain(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	call(s, wire.PutAudience, wire.AudienceRequest{Name: "it's saved", Crowd: wire.Crowd{Expr: "age > 40"}})
	b := s.browse(adminToken)
	for _, c := range []struct {
		text             string
		count, textRules int
	}{
		{"gender != 'M' AND age BETWEEN 30 AND 50 AND spend >= 99.00", 2, 0},
		{"(vip OR gender IS NULL) AND NOT (age < 21 OR age IN (52, 53))", 1, 0},
		{`interests HAS ALL ('tv', 'diy') OR interests LIKE '50\%\_%'`, 2, 0},
		{"joined < today() - INTERVAL 2 WEEK AND joined >= '2021-01-01' AND vip = FALSE", 1, 0},
		{"NOT audience('it''s saved') AND gender NOT IN ('F', 'X')", 1, 0},
		{"spend / age > 2 AND (vip XOR age > 40) AND gender LIKE '_'", 0, 3},
		{"age = '20' OR gender NOT LIKE 'M%' OR age > spend", 3, 3},
	} {
		b.open("", "q", c.text)
		b.seeCrowd(c.text, c.count)
		if got := script[int](b, `() => document.querySelectorAll('.text-rule').length`); got != c.textRules {
			t.Errorf("%s has %d text rules, want %d", c.text, got, c.textRules)
		}
		// An edit makes the rules write the text.
		b.addRule("vip")
		b.see(".rule-count", "2")
		b.click("button", "Remove")
		b.seeCrowd(c.text, c.count)
	}
}

func TestTypingCompletesAndUnderlines(t *testing.T) {
	b := serve(t).load("users.jsonl", fourUsers).browse(adminToken)
	b.fill(".cm-content", "", "gend")
	b.see(".cm-completionLabel", "gender")
	b.click(".cm-completionLabel", "gender")
	b.see(".cm-content", "gender")
	b.press(" = '")
	b.click(".cm-completionLabel", "F")
	b.seeCrowd("gender = 'F'", 2)
	b.see(".rule .chip", "F")

	b.open("", "q", "gender = '😀' OR agee > 1")
	b.see(".cm-lintRange-error", "agee")
	b.see("button:disabled", "Export")
}

func TestABarAddsItsRuleAndTheURLKeepsIt(t *testing.T) {
	b := serve(t).load("users.jsonl", fourUsers).browse(adminToken)
	b.open("", "q", "age < 25 OR age > 40")
	b.click(`[aria-label=gender] .bars .clip`, "F")
	const narrowed = "(age < 25 OR age > 40) AND gender = 'F'"
	b.seeCrowd(narrowed, 1)
	b.until("the URL", func() bool { return strings.Contains(script[string](b, `() => location.hash`), "gender") })
	b.click("button", "Undo")
	b.seeCrowd("age < 25 OR age > 40", 3)
	b.click(`[aria-label=gender] .bars .clip`, "F")
	b.until("the URL", func() bool { return strings.Contains(script[string](b, `() => location.hash`), "gender") })
	b.do(chromedp.Reload())
	b.seeCrowd(narrowed, 1)
}

func TestAnExclusionNarrowsAnOr(t *testing.T) {
	b := serve(t).load("users.jsonl", fourUsers).browse(adminToken)
	b.open("", "q", "age < 25 OR age > 40")
	b.seeCrowd("age < 25 OR age > 40", 3)
	b.click("button", "Add exclusion")
	b.click(".excluded button", "Add rule")
	b.pick("vip")
	b.seeCrowd("(age < 25 OR age > 40) AND NOT vip", 1)
}

func TestAStaleReplyIsIgnored(t *testing.T) {
	b := serve(t).load("users.jsonl", fourUsers).browse(adminToken)
	b.open("", "q", "age >= 1")
	b.seeCrowd("age >= 1", 4)
	// Hold one count back, whole and past being aborted, until a later one is on screen.
	script[bool](b, `() => {
		const send = fetch
		window.fetch = async (url, options) => {
			if (url !== '/v1/count' || !options.body.includes('>= 30')) return send(url, options)
			const body = await (await send(url, {...options, signal: undefined})).text()
			await new Promise((release) => (window.release = release))
			return {status: 200, text: async () => body}
		}
		return true
	}`)
	b.fill("input", "Value", "30")
	b.until("the held count", func() bool { return script[bool](b, `() => !!window.release`) })
	b.fill("input", "Value", "50")
	b.seeCrowd("age >= 50", 1)
	script[bool](b, `async () => { release(); await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame); return true }`)
	if !b.has("output", "1") || !b.has(".cm-content", "age >= 50") {
		t.Error("the earlier reply replaced the later one")
	}
}
