package auth

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/store"
)

// Departed says, as a clause, why someone who once made a request could no longer make changes. It is empty if they still could.
// It reads only Name, Via and Owner, so any token with that name and owner stands for the one that was used.
func (a Accounts) Departed(ctx context.Context, actor Actor) (why string, err error) {
	switch actor.Via {
	case Browser:
		return a.accountDeparted(ctx, actor.Name)
	case Token:
		return a.tokenDeparted(ctx, actor)
	default:
		return "", nil
	}
}

func (a Accounts) accountDeparted(ctx context.Context, name string) (string, error) {
	user, err := a.Store.User(ctx, name)
	switch {
	case err != nil:
		return "", err
	case user.Name == "":
		return "the account " + name + " no longer exists", nil
	case user.Disabled:
		return "the account " + user.Name + " has been disabled", nil
	case !grantOf(user).edits():
		return user.Name + " is no longer an editor", nil
	default:
		return "", nil
	}
}

func (a Accounts) tokenDeparted(ctx context.Context, actor Actor) (string, error) {
	tokens, err := a.Store.Credentials(ctx, forToken, a.Now())
	switch {
	case err != nil:
		return "", err
	case !anyEdits(tokens, actor):
		return "the token " + actor.Name + " has been revoked or has expired", nil
	case actor.Owner == "":
		return "", nil
	default:
		return a.accountDeparted(ctx, actor.Owner)
	}
}

// anyEdits reports whether one of the actor's tokens was made to change clusters.
func anyEdits(tokens []store.Credential, actor Actor) bool {
	return slices.ContainsFunc(tokens, func(token store.Credential) bool {
		return token.Name == actor.Name && strings.EqualFold(token.Owner, actor.Owner) && givenTo(token).edits()
	})
}

func (g Grant) edits() bool { return Actor{Role: g.Role}.CanEdit() }
