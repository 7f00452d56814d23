// Package inputs tests loading through a real store and server: files as people have them, from where they keep them.
package inputs
