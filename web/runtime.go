package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/snapshot"
	runtimeviews "github.com/berth-dev/berth/views/runtimes"
)

func (s *server) runtimeClasses(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	page, err := s.runtimePage(c, cluster)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, runtimeviews.RuntimeClasses(page))
}

func (s *server) runtimePage(c echo.Context, cluster *snapshot.Snapshot) (runtimeviews.RuntimePage, error) {
	holdings, err := s.view(c).Holdings(cluster.Cluster)
	if err != nil {
		return runtimeviews.RuntimePage{}, err
	}
	page := runtimeviews.RuntimePage{
		Cluster: cluster, Unreadable: runtimeclass.Unreadable(cluster), Unseen: runtimeclass.Unseen(cluster),
		Documents: holdings.OfKind(runtimeclass.KindName),
	}
	if page.Unreadable != "" {
		return page, nil
	}
	users, _ := latest(&s.derived.users, cluster, cluster.Cluster, patient, func() map[string][]*runtimeclass.User { return runtimeclass.Users(cluster) })
	reach := runtimeclass.Reacher(cluster)
	for _, class := range cluster.RuntimeClasses {
		page.Classes = append(page.Classes, runtimeviews.RuntimeClass{
			Name: class.Name, Class: runtimeclass.ClassOf(class.Body), Owner: gitops.OwnerOfBody(class.Body), Reach: reach(class), Users: users[class.Name],
		})
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		if cluster.RuntimeClass(name) == nil {
			page.Missing = append(page.Missing, runtimeviews.RuntimeClass{Name: name, Users: users[name]})
		}
	}
	return page, nil
}
