package outside

import (
	"bytes"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// S3 returns the s3:// URL of a new folder, and a function that puts a file in it. For the rest of the test, the AWS
// environment names only the test's server and its keys.
func S3(t testing.TB) (folder string, put func(name string, content []byte)) {
	t.Helper()
	server, err := url.Parse(need(t, "PROFILED_TEST_S3", "a bucket like http://KEY:SECRET@127.0.0.1:8333/BUCKET, or run the tests under .ci/with-servers"))
	check(t, err)
	secret, _ := server.User.Password()
	endpoint, bucket, prefix := server.Scheme+"://"+server.Host, strings.Trim(server.Path, "/"), rand.Text()
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": server.User.Username(), "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider(server.User.Username(), secret, ""),
	})
	return "s3://" + bucket + "/" + prefix, func(name string, content []byte) {
		t.Helper()
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: aws.String(prefix + "/" + name), Body: bytes.NewReader(content)})
		check(t, err)
	}
}
