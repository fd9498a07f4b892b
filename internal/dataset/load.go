package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// decoderVersion is part of cache keys. Raise it when the same source would
// decode to another set, or when the cache file's layout changes.
const decoderVersion = 1

// Source says where a data set comes from and how it maps to a network.
type Source struct {
	// Train is "digits", the embedded set, a folder of IDX files, or a file: a
	// table, IDX images, .npy or .npz. Valid is an optional file of the same kind.
	Train, Valid string
	// Label is a table's column, an array of an .npz, or the labels' file,
	// relative to the data file's folder.
	Label string
	// Text is the column that a text network reads.
	Text string
	// Ignore names columns that are not features.
	Ignore []string
	// Task is "classification", "regression", or empty to infer it.
	Task string
	// Split is the share of rows that validate without Valid; 0 means 0.2.
	Split float64
	// Net is "mlp", "cnn" or "text"; empty means "mlp".
	Net string
}

// A decoder reads one format.
type decoder interface {
	// fingerprint changes whenever the source's content does.
	fingerprint() (string, error)
	// decode returns a valid set without its Digest and File.
	decode() (*Set, error)
}

// Load returns the decoded set, from the user's cache if it is there. The
// set's File stays in the cache for as long as this process lives.
//
// The error wraps fs.ErrNotExist if the path is missing, and is a
// *failure.Failure if the host rather than the data is at fault.
func Load(src Source) (*Set, error) {
	d, err := decoderFor(src)
	if err != nil {
		return nil, err
	}
	key, err := cacheKey(d)
	if err != nil {
		return nil, err
	}
	c := userCache()
	if s := c.get(key); s != nil {
		return s, nil
	}
	s, err := d.decode()
	if err != nil {
		return nil, err
	}

	// New content filed under the old content's key would outlast this sweep.
	var after string
	var wg sync.WaitGroup
	wg.Go(func() { after, err = cacheKey(d) })
	s.Digest = s.digest()
	wg.Wait()
	if err != nil {
		return nil, err
	}
	if after != key {
		return nil, fmt.Errorf("%s changed while it was being read; try again once it is complete", src.Train)
	}
	return c.put(key, s)
}

func decoderFor(src Source) (decoder, error) {
	const choices = `give "digits" or a folder with the four MNIST-style IDX files`
	switch src.Train {
	case "digits":
		return digits{}, nil
	case "":
		return nil, errors.New("no data is named; " + choices)
	}
	info, err := os.Stat(src.Train)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; %s", src.Train, errors.Unwrap(err), choices)
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; %s", src.Train, choices)
	}
	return findIDXFolder(src.Train)
}

func cacheKey(d decoder) (string, error) {
	fingerprint, err := d.fingerprint()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", decoderVersion, fingerprint))
	return hex.EncodeToString(sum[:16]), nil
}

func hashFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return nil, err
	}
	return sum.Sum(nil), nil
}

// eachFile reads the files in parallel. Its error is that of the first in
// order, so that one input always gives one message.
func eachFile[T any](paths []string, read func(path string) (T, error)) ([]T, error) {
	values, errs := make([]T, len(paths)), make([]error, len(paths))
	var wg sync.WaitGroup
	for i, path := range paths {
		wg.Go(func() { values[i], errs[i] = read(path) })
	}
	wg.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
