package auth

import (
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

var errGroupsLeftOut = fault.New(fault.Unauthenticated,
	"The identity provider left your groups out, as Entra ID does for someone in over 200 groups (a group overage), so Berth cannot tell your role. "+
		"Your account is unchanged. Ask whoever runs the provider to send only the groups assigned to the application, or to use app roles.")

// groupsLeftOut recognises a token that says that there are groups, and does not list them.
// Entra ID then names the claim in _claim_names, as OpenID Connect's distributed claims do, or sets hasgroups.
func groupsLeftOut(claims tree.Value, groupsClaim string) bool {
	if claims.At(groupsClaim) != tree.Absent {
		return false
	}
	elsewhere := claims.At("_claim_names", groupsClaim) != tree.Absent
	return elsewhere || groupsClaim == "groups" && claims.At("hasgroups").Text() == "true"
}
