package setup

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// setupLock keeps one call from dropping a slot that another has just asked for.
var setupLock = source.Lock{Key: 0x73656174_6d617070, Wait: time.Minute, MaxHold: time.Hour}

// Removal is the fate of the slot in a database that is no longer followed.
type Removal struct {
	Database, Slot string
	// Err is nil if the slot is gone.
	Err error
}

// Set stores a mapping, which is the parsed form of a file with the given name and text. From its return on, a train
// that is newly followed has no answer until its tickets are loaded.
func Set(ctx context.Context, cluster *source.Cluster, m *mapping.Mapping, name string, text []byte) (removals []Removal, err error) {
	registry := state.RegistryOf(cluster)
	err = cluster.First().WithLock(ctx, setupLock, func() error {
		var names []string
		for _, database := range m.Databases {
			names = append(names, database.Name)
			if err := registry.AddSlotHome(ctx, state.SlotHome{Database: database.Name, URL: database.URL}); err != nil {
				return err
			}
		}
		if err := followed.NewStore(cluster).SetDatabases(ctx, names, m.Trains); err != nil {
			return err
		}
		if _, err := registry.SetMapping(ctx, name, text); err != nil {
			return err
		}
		removals, err = removeSlots(ctx, registry, m.Databases)
		return err
	})
	return removals, err
}

// Stop ends following, and deletes what seatgrid holds of the followed databases. It is safe to repeat.
func Stop(ctx context.Context, cluster *source.Cluster) (removals []Removal, err error) {
	registry := state.RegistryOf(cluster)
	err = cluster.First().WithLock(ctx, setupLock, func() error {
		if _, err := registry.SetMapping(ctx, "", nil); err != nil {
			return err
		}
		// The slots go first, and whatever becomes of our own copy: they cost the railway's server its disk.
		removals, err = removeSlots(ctx, registry, nil)
		return errors.Join(err, followed.NewStore(cluster).SetDatabases(ctx, nil, nil))
	})
	return removals, err
}

// removeSlots drops the cluster's slots everywhere but in the databases that are followed now.
func removeSlots(ctx context.Context, registry state.Registry, current []mapping.Database) ([]Removal, error) {
	homes, err := registry.SlotHomes(ctx)
	if err != nil {
		return nil, err
	}
	var former []mapping.Database
	for _, home := range homes {
		database := mapping.Database{Name: home.Database, URL: home.URL}
		switch {
		case slices.Contains(current, database):
		case slices.ContainsFunc(current, func(d mapping.Database) bool { return sharesSlot(ctx, d, database) }):
			if err := registry.RemoveSlotHome(ctx, home); err != nil {
				return nil, err
			}
		default:
			former = append(former, database)
		}
	}
	removals := make([]Removal, len(former))
	var group sync.WaitGroup
	for i, database := range former {
		group.Go(func() {
			slot := registry.FollowSlot(database.Name)
			err := dropSlot(ctx, database, slot)
			if err == nil {
				err = registry.RemoveSlotHome(ctx, state.SlotHome{Database: database.Name, URL: database.URL})
			}
			removals[i] = Removal{Database: database.Name, Slot: slot, Err: err}
		})
	}
	group.Wait()
	return removals, nil
}
