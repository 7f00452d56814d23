package source

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

// openHDFS reads HADOOP_CONF_DIR and HADOOP_USER_NAME, as Hadoop's tools do. A host without a port is a name service
// of that configuration.
func openHDFS(host string) (fs.FS, func() error, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, nil, err
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, nil, errors.New("clusters with Kerberos are not supported; pipe the file in with hdfs dfs -cat")
	}
	if strings.Contains(host, ":") {
		options.Addresses = []string{host}
	} else if host != "" && conf["dfs.ha.namenodes."+host] == "" {
		options.Addresses = []string{host + ":8020"}
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
		me, err := user.Current()
		if err != nil {
			return nil, nil, err
		}
		options.User = me.Username
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, nil, err
	}
	return hdfsFS{client}, client.Close, nil
}

type hdfsFS struct{ client *hdfs.Client }

type hdfsFile struct{ *hdfs.FileReader }

func (f hdfsFile) Stat() (fs.FileInfo, error) { return f.FileReader.Stat(), nil }

func (h hdfsFS) Open(name string) (fs.File, error) {
	file, err := h.client.Open(path.Join("/", name))
	return hdfsFile{file}, err
}

func (h hdfsFS) ReadDir(name string) ([]fs.DirEntry, error) {
	infos, err := h.client.ReadDir(path.Join("/", name)) // sorted by name
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = hdfsEntry{fs.FileInfoToDirEntry(info)}
	}
	return entries, err
}

// hdfsEntry does not rely on the library's file modes to tell a directory.
type hdfsEntry struct{ fs.DirEntry }

func (e hdfsEntry) Type() fs.FileMode {
	if e.IsDir() {
		return fs.ModeDir
	}
	return 0
}
