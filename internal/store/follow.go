package store

import (
	"context"
	"fmt"
	"sync"

	"github.com/berth-dev/berth/internal/document"
)

// followers are told of a document's new revisions. Only the one server adds any, so none is missed.
type followers struct {
	mu  sync.Mutex
	all []*follower
}

type follower struct {
	latest document.Revision
	tell   func(document.Revision)
}

// Follow calls tell with a document's latest revision, and then with each later one, before the Update that adds it returns.
func (s *Store) Follow(ctx context.Context, ref document.Ref, tell func(document.Revision)) error {
	s.followers.mu.Lock()
	defer s.followers.mu.Unlock()
	latest, err := s.LatestRevision(ctx, ref)
	if err != nil {
		return fmt.Errorf("read %s: %w", ref, err)
	}
	latest.Ref = ref
	s.followers.all = append(s.followers.all, &follower{latest, tell})
	tell(latest)
	return nil
}

func (f *followers) tell(added []document.Revision) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range added {
		for _, follower := range f.all {
			if r.Ref == follower.latest.Ref && r.Number > follower.latest.Number {
				follower.latest = r
				follower.tell(r)
			}
		}
	}
}
