package web_test

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"profiled/wire"
)

func TestRollback(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	first := call(s, wire.Generations, wire.Nothing{}).Live
	b := s.browse(adminToken)
	b.open("data")
	b.upload(write(t, "ages.csv", "id,age\n1,70\n2,71\n3,72\n4,73\n"))
	b.click("button", "Load and go live")
	b.see(".badge", "Previous")
	b.open("", "q", "age > 50")
	b.seeCrowd("age > 50", 4)

	b.click("nav a", "Data")
	b.click("button", "Roll back")
	b.click("dialog button", "Roll back")
	b.until("the rollback", func() bool { return call(s, wire.Generations, wire.Nothing{}).Live == first })
	b.seeNo("dialog", "")
	b.click("nav a", "Builder")
	b.seeCrowd("age > 50", 1)
}

func TestAViewerCountsButCannotExport(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	controls := []string{"Export", "Members", "Find a user"}
	for role, allowed := range map[wire.Role]bool{wire.Viewer: false, wire.Exporter: true} {
		b := s.browse(s.token(string(role), role))
		b.open("", "q", "vip")
		b.seeCrowd("vip", 2)
		b.see(".profiles h3", "gender")
		for _, control := range controls {
			if b.has("button, a", control) != allowed {
				t.Errorf("as %s, %s should be there: %t", role, control, allowed)
			}
		}
		if b.has("button, a", "Save") || b.has("button, a", "Tokens") {
			t.Errorf("%s has the controls of a higher role", role)
		}
		b.open("audit")
		b.see("h3", "Your role cannot open this page")
	}
}

func TestHTMLStaysText(t *testing.T) {
	const name, value = `<b id=injected>name</b>`, `<img id=injected src=x onerror=alert(1)>`
	s := serve(t).load("users.csv", "id,"+name+"\n<i id=injected>1</i>,"+value+"\n2,plain\n")
	text := "`" + name + "` = '" + value + "'"
	call(s, wire.PutAudience, wire.AudienceRequest{Name: name, Description: value, Crowd: wire.Crowd{Expr: text}})
	b := s.browse(adminToken)
	shown := func(selector, text string) {
		t.Helper()
		if b.see(selector, text); script[bool](b, `() => !!document.getElementById('injected')`) {
			t.Fatalf("markup became an element beside %s", selector)
		}
	}
	shown(".profiles h3", name)
	b.click(".bars .clip", value)
	b.seeCrowd(text, 1)
	b.click(".chip", value)
	shown("[role=option] .clip", value)
	b.press(kb.Escape)
	b.click("button", "Members")
	shown("td", value)
	b.click("td a", "<i id=injected>1</i>")
	shown("dd", value)
	b.click("a.chip", name)
	shown("h1", name)
	b.open("tags", "name", name)
	shown(".bars .clip", value)
	b.open("audit")
	shown("td", "save audience")
}

func TestLargeNumbersStayIntact(t *testing.T) {
	const odd, even = "9007199254740993", "9007199254740992"
	b := serve(t).load("users.csv", "id,account\n"+odd+","+odd+"\n"+even+","+even+"\n").browse(adminToken)
	b.click(".bars .clip", odd)
	b.seeCrowd("account = "+odd, 1)
	b.click("button", "Export")
	b.click(".chooser", "None")
	b.pick("account")
	b.press(kb.Escape)
	b.click("button", "Download")
	if got := b.downloaded("users.csv"); len(got) != 2 || got[1] != odd+","+odd {
		t.Errorf("downloaded %q", got)
	}
	b.click("button", "Members")
	b.see("td.number", odd)
	b.click("td a", odd)
	b.see("h2", odd)
	b.see("dd", odd)

	b.click("button", "Erase")
	b.click("dialog button", "Erase")
	b.see("h3", "Enter a user ID")
	b.open("")
	b.click("button", "Members")
	if b.see("td a", even); b.has("td a", odd) {
		t.Error("the erased user is still listed")
	}
}

func TestSavingSamplingSplittingAndUploading(t *testing.T) {
	s := serve(t).load("users.jsonl", fourUsers)
	b := s.browse(adminToken)
	b.open("", "q", "age > 30")
	b.seeCrowd("age > 30", 3)
	b.click("button", "Save")
	b.fill("input", "Name", "oldest")
	b.click("button", "Sample")
	b.fill("input", "How many", "1")
	b.choose("Chosen by", "age")
	b.click("dialog button", "Save")
	b.seeNo("dialog", "")
	if got := s.members("oldest"); !slices.Equal(got, []string{"4"}) {
		t.Errorf("the sample has %v", got)
	}

	b.click("button", "Split")
	b.fill("input", "Name", "test"+kb.Enter)
	b.see("td a", "test B")
	b.click("button", "Upload IDs")
	b.upload(write(t, "list.txt", "1\n2\n4\n77\n"))
	b.click("dialog button", "Save")
	b.click("input", "Compare list")
	b.click("input", "Compare test")
	b.click(".heat-map small", "2")
	b.seeCrowd("audience('test') AND audience('list')", 2)
}

func TestDescribingATagInChinese(t *testing.T) {
	b := serve(t).load("users.jsonl", fourUsers).browse(adminToken)
	b.click("button", "中文")
	b.click("nav a", "标签")
	b.click("td a", "spend")
	b.fill("input", "显示名称", "Spending")
	b.fill("input", "分类", "Money"+kb.Enter)
	b.see("h1", "Spending")
	b.click("nav a", "人群圈选")
	b.click("button", "添加规则")
	b.see(".dropdown .section", "Money")
}
