package loader

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

func init() {
	compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{})
	if codec, err := compress.GetCodec(compress.Codecs.Snappy); err == nil {
		compress.RegisterCodec(compress.Codecs.Snappy, snappy{codec})
	}
}

// snappy also takes no bytes for no values, which is how parquet-mr writes a page of nulls.
type snappy struct{ compress.Codec }

// DecodeWithError implements compress.ErrorCodec.
func (s snappy) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 && len(dst) == 0 {
		return dst, nil
	}
	return compress.Decode(s.Codec, dst, src)
}

// Encode takes half the time of arrow-go's own, which looks harder for matches.
func (snappy) Encode(dst, src []byte) []byte { return s2.EncodeSnappy(dst, src) }

// EncodeLevel implements compress.Codec. Snappy has no levels.
func (s snappy) EncodeLevel(dst, src []byte, _ int) []byte { return s.Encode(dst, src) }

// hadoopLZ4 decodes Parquet's deprecated LZ4 codec. Hadoop puts two sizes before each block; some writers left them out.
type hadoopLZ4 struct{ compress.Codec }

// DecodeWithError implements compress.ErrorCodec.
func (hadoopLZ4) DecodeWithError(dst, src []byte) ([]byte, error) {
	if n, err := decodeFrames(dst, src); err == nil {
		return dst[:n], nil
	}
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:n], err
}

var errFraming = errors.New("not Hadoop's framing")

func decodeFrames(dst, src []byte) (written int, err error) {
	for len(src) >= 8 {
		end := written + int(binary.BigEndian.Uint32(src))
		for src = src[4:]; written < end; {
			if len(src) < 4 || end > len(dst) || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
				return 0, errFraming
			}
			block := src[4:][:binary.BigEndian.Uint32(src)]
			n, err := lz4.UncompressBlock(block, dst[written:end])
			if err != nil {
				return 0, err
			}
			written, src = written+n, src[4+len(block):]
		}
	}
	if len(src) > 0 {
		return 0, errFraming
	}
	return written, nil
}
