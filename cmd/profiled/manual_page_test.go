//go:build !race

package main

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what can be checked in a Markdown file. Its phrases are the code within its sentences and tables.
type page struct {
	path                    string
	blocks                  []block
	phrases, links, anchors []string
}

// block is fenced code. Its mark is the word after its language.
type block struct {
	language, mark, text string
	line                 int
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)

func readPage(t *testing.T, path string) *page {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := &page{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			b := block{text: string(node.Lines().Value(source)), line: bytes.Count(source[:node.Pos()], []byte("\n")) + 1}
			if node.Info != nil {
				b.language, b.mark, _ = strings.Cut(string(node.Info.Value(source)), " ")
			}
			p.blocks = append(p.blocks, b)
		case *ast.CodeSpan:
			p.phrases = append(p.phrases, wordsOf(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(wordsOf(node, source)), ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func wordsOf(node ast.Node, source []byte) (words string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words += wordsOf(child, source)
	}
	return words
}

func (p *page) checkLinks(t *testing.T) {
	for _, link := range p.links {
		target, err := url.Parse(link)
		if err != nil {
			t.Error(err)
		}
		if err != nil || target.IsAbs() {
			continue
		}
		path := p.path
		if target.Path != "" {
			path = filepath.Join(filepath.Dir(p.path), target.Path)
		}
		if _, err := os.Stat(path); err != nil {
			t.Errorf("the link %s leads to no file", link)
		} else if target.Fragment != "" && !slices.Contains(readPage(t, path).anchors, target.Fragment) {
			t.Errorf("the link %s leads to no heading", link)
		}
	}
}
