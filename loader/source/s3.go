package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// openS3 takes credentials, region and endpoint from where the AWS tools do.
func openS3(ctx context.Context, name string) (fs.FS, func() error, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, nil, err
	}
	settings.Region = cmp.Or(settings.Region, "us-east-1")
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // other stores seldom have a host name for each bucket
		o.ResponseChecksumValidation, o.DisableLogOutputChecksumValidationSkipped = aws.ResponseChecksumValidationWhenSupported, true
	})
	bucket, err := s3blob.OpenBucket(ctx, client, name, nil)
	if err != nil {
		return nil, nil, err
	}
	bucket.SetIOFSCallback(func() (context.Context, *blob.ReaderOptions) { return ctx, nil })
	return s3FS{ctx, bucket}, bucket.Close, nil
}

// s3FS keeps the cause of a failure, which the bucket's own fs.FS turns into "not found".
type s3FS struct {
	ctx    context.Context
	bucket *blob.Bucket
}

func (f s3FS) Open(name string) (fs.File, error) {
	file, err := f.bucket.Open(name)
	if err == nil {
		return file, nil
	}
	if _, cause := f.bucket.List(&blob.ListOptions{Prefix: name, Delimiter: "/"}).Next(f.ctx); cause != nil && !errors.Is(cause, io.EOF) {
		err = cause
	}
	// Only the code: some stores repeat the access key in their message.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		err = fmt.Errorf("the store answered %s; check the bucket, and AWS_ACCESS_KEY_ID and its kin in the server's environment", refusal.ErrorCode())
	}
	return nil, err
}
