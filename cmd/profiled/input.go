package main

import (
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"profiled/client"
	"profiled/host"
	"profiled/loader"
	"profiled/loader/source"
	"profiled/wire"
)

// withInput makes sources mean to the server what they mean here, and then runs do. Pipes are uploaded, and so are the
// local files for a --server. A pipe is drained first: the command that feeds it may need the store too.
func (g *globals) withInput(input *wire.Input, need host.Need, do func(*client.Client) error) error {
	return g.withLocatedInput(input, map[string]string{}, need, do)
}

// withLocatedInput also notes where each uploaded file came from, unless that was a pipe.
func (g *globals) withLocatedInput(input *wire.Input, locations map[string]string, need host.Need, do func(*client.Client) error) error {
	var sources []string
	found, uploads := make([][]source.File, len(input.Sources)), map[int]source.File{}
	var err error
	for i, location := range input.Sources {
		if found[i], err = g.filesToUpload(location); err != nil {
			return err
		}
	}
	source.Siblings(slices.DeleteFunc(slices.Clone(found), func(files []source.File) bool { return files == nil }))
	for i, location := range input.Sources {
		files := found[i]
		for _, file := range files {
			uploads[len(sources)], sources = file, append(sources, "")
		}
		if files == nil && !source.IsURL(location) && g.Server == "" {
			if location, err = filepath.Abs(location); err != nil {
				return err
			}
		}
		if files == nil {
			sources = append(sources, location)
		}
	}
	input.Sources = sources
	return g.with(need, func(server *client.Client) error {
		for i, file := range uploads {
			content, err := file.Open()
			if err != nil {
				return err
			}
			sources[i], err = server.Upload(g.ctx, path.Join(append(file.Folders, path.Base(file.Name))...), content)
			if err = errors.Join(err, content.Close()); err != nil {
				return err
			}
			if info, err := os.Stat(file.Name); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(file.Name, "/dev/") {
				locations[sources[i]], _ = filepath.Abs(file.Name) // Stat has found it
			}
		}
		return do(server)
	})
}

func (g *globals) filesToUpload(location string) ([]source.File, error) {
	info, err := os.Stat(location)
	if location == "-" {
		return drain("standard input", os.Stdin)
	} else if err == nil && !info.IsDir() && (!info.Mode().IsRegular() || strings.HasPrefix(location, "/dev/")) {
		pipe, err := os.Open(location)
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		return drain(location, pipe)
	}
	if matches, _ := filepath.Glob(location); g.Server == "" || source.IsURL(location) || err != nil && matches == nil {
		return nil, nil
	}
	place, err := source.Locate(g.ctx, location, source.Access{Anywhere: true})
	if err != nil {
		return nil, err
	}
	return place.Files()
}

func drain(name string, pipe io.Reader) ([]source.File, error) {
	file, err := loader.TempFile("")
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, pipe)
	return []source.File{{Name: name, Open: func() (io.ReadCloser, error) {
		_, err := file.Seek(0, io.SeekStart)
		return file, err
	}}}, err
}

// follow waits for a job, with a progress bar on a terminal.
func (g *globals) follow(server *client.Client, job *wire.Job, title string) (*wire.Job, error) {
	move, remove := progressBar(title)
	defer remove()
	return server.Wait(g.ctx, job, move)
}
