package wire

import (
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"
)

func TestFloatSurvivesJSON(t *testing.T) {
	for _, v := range []float64{0, 0.1, -1e-300, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()} {
		text, err := json.Marshal(Float(v))
		var back Float
		if err == nil {
			err = json.Unmarshal(text, &back)
		}
		if err != nil || math.Float64bits(float64(back)) != math.Float64bits(v) {
			t.Errorf("%v came back as %v (%s, %v)", v, back, text, err)
		}
	}
}

func TestReadSetsOtherLinesAside(t *testing.T) {
	var claims []int
	var other strings.Builder
	Read(strings.NewReader("banner\n{\"claim\":1}\n{\"cla"), &other, func(r Request) { claims = append(claims, r.Claim) })
	if len(claims) != 1 || other.String() != "banner\n{\"cla" {
		t.Fatalf("got %v and %q", claims, other.String())
	}
}

func TestOutboxKeepsOrderWhileNobodyReads(t *testing.T) {
	r, w := io.Pipe()
	out := NewOutbox(w)
	defer out.Close()
	for i := 1; i <= 1000; i++ {
		out.Send(Request{Claim: i})
	}
	requests := Requests(r)
	for i := 1; i <= 1000; i++ {
		if got := (<-requests).Claim; got != i {
			t.Fatalf("request %d arrived as %d", i, got)
		}
	}
}
