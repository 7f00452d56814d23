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

// openHDFS reads HADOOP_CONF_DIR and HADOOP_USER_NAME, as Hadoop's tools do.
func openHDFS(host string) (fs.FS, func() error, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, nil, err
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, nil, errors.New("clusters with Kerberos are not supported; pipe the file in with hdfs dfs -cat")
	}
	options.Addresses = namenodes(conf, host)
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

// namenodes resolves a URL's host: none is the default file system, and one without a port may be a name service.
func namenodes(conf hadoopconf.HadoopConf, host string) []string {
	switch service := conf.NamenodesForNameservice(host); {
	case host == "":
		return conf.Namenodes()
	case len(service) > 0:
		return service
	case strings.Contains(host, ":"):
		return []string{host}
	}
	return []string{host + ":8020"}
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
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	return entries, err
}
